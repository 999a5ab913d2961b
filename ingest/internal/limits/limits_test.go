package limits

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/store"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func withQuota(quota github.Quota) *Limiter {
	return New(Config{Quota: func() github.Quota { return quota }, Now: func() time.Time { return noon }})
}

func isLimited(err error) bool { return errors.Is(err, refusal.ErrLimited) }

func TestVisitorsShareAnOverallLimit(t *testing.T) {
	l := withQuota(github.Quota{})
	admitted := 0
	for admitted < 2*overallBurst && l.Admit(Visitor{Address: fmt.Sprint(admitted)}) == nil {
		admitted++
	}
	rt.Same(t, overallBurst, admitted)
	rt.OK(t, l.Admit(Visitor{Trusted: true}))
}

func TestEachAddressHasALimitOfItsOwn(t *testing.T) {
	l := withQuota(github.Quota{})
	for range ClientBurst {
		rt.OK(t, l.Admit(Visitor{Address: "a"}))
	}
	rt.Same(t, true, isLimited(l.Admit(Visitor{Address: "a"})))
	rt.OK(t, l.Admit(Visitor{Address: "a", Admitted: true}))
	rt.OK(t, l.Admit(Visitor{Address: "b"}))
}

func TestTheLastQuarterOfTheQuotaIsKeptFromVisitors(t *testing.T) {
	later := noon.Add(time.Minute)
	for quota, kept := range map[github.Quota]bool{
		{Limit: 1000, Remaining: 250, Reset: later}: false,
		{Limit: 1000, Remaining: 249, Reset: later}: true,
		{Limit: 1000, Remaining: 249, Reset: noon}:  false,
	} {
		l := withQuota(quota)
		rt.Same(t, kept, isLimited(l.Admit(Visitor{})))
		rt.Same(t, kept, isLimited(l.Admit(Visitor{Admitted: true})))
		rt.Same(t, !kept, l.AllowCheck(Visitor{}))
		rt.OK(t, l.Admit(Visitor{Trusted: true}))
	}
}

func TestTheDailyBytesOutlastARestartAndStartAfreshEachDay(t *testing.T) {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), store.FileName))
	rt.OK(t, err)
	defer db.Close()
	charge := func(at time.Time, who Visitor, size int64) error {
		return New(Config{DailyBytes: 100, Notes: db, Now: func() time.Time { return at }}).Charge(t.Context(), who, size)
	}
	rt.OK(t, charge(noon, Visitor{}, 60))
	rt.Same(t, true, isLimited(charge(noon, Visitor{}, 41)))
	rt.OK(t, charge(noon, Visitor{Trusted: true}, 1000))
	rt.OK(t, charge(noon, Visitor{}, 40))
	rt.OK(t, charge(noon.Add(12*time.Hour), Visitor{}, 100))
	stored, err := db.Notes(t.Context(), "visitors/")
	rt.OK(t, err)
	rt.Same(t, map[string]string{"visitors/bytes/2026-03-02": "100"}, stored)
}

func TestEvidenceLeavesAQuarterOfTheDailyBytesForRuns(t *testing.T) {
	notes, err := store.Open(t.Context(), filepath.Join(t.TempDir(), store.FileName))
	rt.OK(t, err)
	defer func() { rt.OK(t, notes.Close()) }()
	l := New(Config{DailyBytes: 100, Notes: notes, Now: func() time.Time { return noon }})
	rt.OK(t, l.Charge(t.Context(), Visitor{Browsing: true}, 75))
	rt.Same(t, true, isLimited(l.Charge(t.Context(), Visitor{Browsing: true}, 1)))
	rt.OK(t, l.Charge(t.Context(), Visitor{}, 25))
}
