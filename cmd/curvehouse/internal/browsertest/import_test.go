package browsertest

import (
	"fmt"
	"testing"
)

func TestAHurriedImportLosesNothing(t *testing.T) {
	p := newTab(t).signIn().open("/import")
	const table = "conc,tp,isl,osl,model,framework,precision,hw,tput_per_gpu,median_tpot\n%d,8,1024,1024,dsr1,vllm,fp8,h200,%d,0.02\n"
	// Two choices, and some typing, before the first answer has come.
	eval[bool](p, fmt.Sprintf(`{
		for (const content of [%q, %q]) {
			const files = new DataTransfer();
			files.items.add(new File([content], "mine.csv"));
			const input = document.querySelector("input[multiple]");
			input.files = files.files;
			input.dispatchEvent(new Event("change", {bubbles: true}));
		}
		setTimeout(() => document.getElementById("label").value = "Typed early");
		true
	}`, fmt.Sprintf(table, 4, 50), fmt.Sprintf(table, 8, 100)))
	p.until(`document.querySelectorAll(".files li").length === 2`)
	p.wantText("#preview", "2 rows read: 2 kept")
	p.until(`document.getElementById("label").value === "Typed early"`)

	eval[bool](p, `{ const keep = document.querySelector("button[value=keep]"); keep.click(); keep.click(); true }`)
	p.until(`location.search.includes("unofficialRun=local-") && ` + settled)
	eval[bool](p, `(history.back(), true)`)
	p.until(`location.pathname === "/import" && document.getElementById("drop")`)
}
