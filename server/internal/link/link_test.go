package link

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// everything sets each parameter, spelled as URL spells it.
const everything = "unofficialRun=1,local-0123abcd&staged=1&g_model=DeepSeek-R1-0528&i_seq=8k/1k&i_prec=fp4,fp8" +
	"&g_rundate=2026-03-01&g_runid=3" +
	"&i_dates=2026-03-01,2026-03-02~r4&i_dstart=2026-01-01&i_dend=2026-02-01&i_merge=1&i_gpus=b200_sglang" +
	"&i_vendor=AMD&i_hw=b200&i_framework=trt&i_fw=vllm&i_disagg=agg&i_spec=mtp" +
	"&i_overview_current=%5B%22m%22,%22h%22,%22f%22,%22none%22,%22fp8%22,true,false,%22off%22%5D" +
	"&i_overview_baseline=%5B%22m%22,%22h%22,%22g%22,%22none%22,%22fp8%22,false,true,%22on%22%5D" +
	"&i_metric=y_costh&i_xmode=ttft&i_pctl=p75&i_xmetric=p99_ttft&basis=all&gpu_price=2.5,b200:3&gpu_kw=1.4" +
	"&i_active=b200&i_hide=a~b&i_best=0&i_optimal=1&i_legend=0" +
	"&i_label=1&i_advlabel=0&i_linelabel=0&i_log=1&i_hc=1&i_scale=log&zoom=0,1.5,2,3000&sort=-x&e_bench=gsm8k" +
	"&e_rundate=2026-03-03&e_view=time&e_active=b200_trt&eval=5&sample=0" +
	"&filter=failed&target=35,50.5&by=spec&ref=b200&engine=all&compare=7d&c_tier=costr&c_mw=2&c_costcap=0.5" +
	"&max_ttft=3&r_range=all-time&r_active=h100" +
	"&state=staged&decision=look,blocked&verdict=worse&branch=a/b&pr=6&repo=o/r&q=two+words&page=2&all=1" +
	"&baseline=2026-03-04&curve=7&attempt=8&over=9&span=-60,12.5&panel=kv&samples=100&evidence=1" +
	"&back=/inference%3Fi_hw%3Db200%26i_log%3D1&embed=1&theme=dark&format=csv"

// spellings pairs query strings with the links that they become.
var spellings = [][2]string{
	{everything, everything},
	{"unofficialrun=123,%20456,123", "unofficialRun=123,456"},
	{"unofficialRun=&UnofficialRuns=7", "unofficialRun=7"},
	{"unofficialRun=https://github.com/o/r/actions/runs/8/job/9", "unofficialRun=8"},
	{"i_prec=FP4%2Cfp8&i_prec=int4", "i_prec=fp4,fp8,int4"},
	{"i_dates=2026-03-01~r5~2of3", "i_dates=2026-03-01~r5"},
	{"i_seq=8192/1024&i_metric=y&i_pctl=p50", "i_seq=8k/1k&i_metric=y_tpPerGpu&i_pctl=median"},
	{"gpu_price=2&gpu_price.b200=3&gpu_price.h100=&gpu_kw.MI355X=1.5", "gpu_price=2,b200:3&gpu_kw=mi355x:1.5"},
	{"gpu_price=b200:2.5,9", "gpu_price=9,b200:2.5"},
	{"i_nolabel=1", "i_label=0"},
	{"i_best=0&i_best=1&staged=0", "i_best=1"},
	{"e_labels=1&r_hc=1&e_legend=0&tier=75", "i_legend=0&i_label=1&i_hc=1&target=75"},
	{"preset=b200-vs-h200&i_prec=fp4", "g_model=dsr1&i_seq=8k/1k&i_prec=fp4&i_hw=b200,h200"},
	{"q=a%26b%3D%23%25&g_tco=1&i_ptx=1&c_ly=2", "q=a%26b%3D%23%25"},
}

func parse(query string) (Query, error) {
	values, _ := url.ParseQuery(query) // what is left of a garbled one is input too
	return Parse(values)
}

func TestSpellings(t *testing.T) {
	for _, c := range spellings {
		if q, err := parse(c[0]); err != nil || q.URL(Inference) != "/inference?"+c[1] {
			t.Errorf("%s gives %s, %v; want %s", c[0], q.URL(Inference), err, c[1])
		}
	}
	all, set := len(new(Query).params()), strings.Count(everything, "=")
	if all != set {
		t.Errorf("the test sets %d of %d parameters", set, all)
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range spellings {
		f.Add(c[0])
	}
	for _, seed := range []string{
		"unofficialRun=1,x", "zoom=null,1e21,-0,1", "gpu_price=a::1e-9,:2", "i_overview_current=[null,%22h%22]",
		"i_gpus=%ff,,%20", "target=0x1p4", "i_seq=0/0", "i_seq=1/1k",
	} {
		f.Add(seed)
	}
	for name := range presets {
		f.Add("preset=" + name)
	}
	f.Fuzz(func(t *testing.T, query string) {
		q, err := parse(query)
		if err != nil {
			if bad, ok := errors.AsType[*Error](err); !ok || bad.Param == "" {
				t.Fatalf("%v names no parameter", err)
			}
			return
		}
		q.Notices = nil
		_, written, _ := strings.Cut(q.URL(Inference), "?")
		again, err := parse(written)
		if diff := cmp.Diff(q, again); err != nil || diff != "" {
			t.Fatalf("%s reads back differently: %v\n%s", written, err, diff)
		}
	})
}
