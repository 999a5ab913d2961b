package link

import (
	"net/url"
	"testing"

	"github.com/curvehouse/curvehouse/store/result"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// A run spells its own links, as the bot and the shell cannot import this package.
func TestARunsOwnLinksAreSpelledAsOursAre(t *testing.T) {
	run := &result.Run{ID: "12", State: result.Unofficial, Date: "2026-03-01", Points: 1}
	rt.Same(t, Query{Runs: []string{"12"}}.URL(Inference), run.ChartPath())
	rt.Same(t, Query{Runs: []string{"12"}}.URL(Evaluation), run.EvalsPath())
	run.State = result.Staged
	rt.Same(t, Query{Dates: []When{{Date: run.Date, RunID: "12"}}}.URL(Inference), run.ChartPath())
}

func TestSigningInKeepsTheWholeAddress(t *testing.T) {
	address, err := url.Parse(SignIn("/runs?pr=1&q=a+b"))
	rt.OK(t, err)
	rt.Same(t, url.Values{"next": {"/runs?pr=1&q=a+b"}}, address.Query())
}
