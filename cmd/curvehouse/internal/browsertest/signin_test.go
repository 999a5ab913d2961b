package browsertest

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/curvehouse/curvehouse/cmd/curvehouse/internal/rig"
)

// signOutBehindThePage ends the session as another tab would.
func (p tab) signOutBehindThePage() {
	p.Helper()
	eval[bool](p, `fetch("/logout", {method: "POST"}).then(response => response.ok)`)
}

func (p tab) signInAgain(backTo string) {
	p.Helper()
	p.until(`location.pathname === "/login" && ` + settled)
	p.wantText("main", "nothing was changed", "CURVEHOUSE_ADMIN_TOKEN")
	p.do(chromedp.SendKeys(chromedp.CSS(`[name="token"]`), rig.AdminToken))
	p.click(".login button")
	p.until(`location.pathname + location.search === "` + backTo + `" && ` + settled)
}

func TestASignedOutPressOfStageLeadsToSignInAndBack(t *testing.T) {
	const review = "/runs/" + failingEvalRun + "?baseline=" + topologyRun
	p := newTab(t).signIn().open(review)
	p.signOutBehindThePage()
	p.click("#action-Stage summary")
	p.click("#action-Stage button")
	p.signInAgain(review)
	if !eval[bool](p, `!!document.getElementById("action-Stage") && !document.getElementById("action-Unstage")`) {
		t.Errorf("the run does not wait for a fresh press: %.500s", p.text("main"))
	}
}

func TestASignedOutImportLeadsToSignInAndBack(t *testing.T) {
	p := newTab(t).signIn().open("/import")
	p.signOutBehindThePage()
	// The server answers long before a file of this size has been sent.
	eval[bool](p, `{
		window.alert = console.error;
		const dataTransfer = new DataTransfer();
		dataTransfer.items.add(new File([new Uint8Array(40 << 20)], "mine.json"));
		document.getElementById("drop").dispatchEvent(new DragEvent("drop", {bubbles: true, cancelable: true, dataTransfer}));
	}`)
	p.signInAgain("/import")
}
