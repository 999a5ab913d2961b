// Package limits bounds what anonymous visitors may make us ask of GitHub.
package limits

import (
	"cmp"
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/time/rate"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/notes"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/store/result"
)

// ClientBurst is how many fetches one address may start at once.
const ClientBurst = 30

const (
	clientEvery                = 30 * time.Second
	overallBurst, overallEvery = 120, 10 * time.Second
	// A check for a new attempt is one conditional request, so it has a looser limit.
	checkBurst, checkEvery = 60, time.Second
	// quotaReserve is the share of the hourly quota that only sync and admins use.
	quotaReserve = 0.25
	// runReserve is the share of the day's bytes that pages' evidence leaves, so that links to runs still open.
	runReserve = 0.25
)

// Visitor is whoever opened a page.
type Visitor struct {
	// Address tells clients apart.
	Address string
	// Trusted visitors are signed in, and have no limits.
	Trusted bool
	// Admitted is set once a request that needs several downloads has been counted.
	Admitted bool
	// Browsing is set for downloads that a page can do without.
	Browsing bool
}

// Config is what a Limiter needs.
type Config struct {
	// DailyBytes is how much all visitors together may download in one UTC day.
	DailyBytes int64
	// Account names the budget among the notes. The default is the visitors'.
	Account string
	// Replica admits nobody.
	Replica bool
	// Quota gives GitHub's rate limit as of its last answer.
	Quota func() github.Quota
	Notes notes.Store
	Now   func() time.Time
}

// Limiter counts visitors' requests and bytes. It is safe for concurrent use.
type Limiter struct {
	config          Config
	clients         *otter.Cache[string, *rate.Limiter]
	overall, checks *rate.Limiter
	budgeting       sync.Mutex
}

// New gives a limiter that has counted no request yet.
func New(config Config) *Limiter {
	return &Limiter{
		config:  config,
		clients: otter.Must(&otter.Options[string, *rate.Limiter]{MaximumSize: 10_000}),
		overall: rate.NewLimiter(rate.Every(overallEvery), overallBurst),
		checks:  rate.NewLimiter(rate.Every(checkEvery), checkBurst),
	}
}

// Admit counts one first fetch against a visitor's limits.
func (l *Limiter) Admit(who Visitor) error {
	if l.config.Replica {
		return refusal.ErrReplica
	}
	if who.Trusted {
		return nil
	}
	if err := l.checkQuota(who); err != nil {
		return err
	}
	if who.Admitted {
		return nil
	}
	client, _ := l.clients.SetIfAbsent(who.Address, rate.NewLimiter(rate.Every(clientEvery), ClientBurst))
	if !client.Allow() || !l.overall.Allow() {
		return refusal.New(refusal.ErrLimited, "too many fetches from GitHub were asked for just now: try again in a minute, or sign in")
	}
	return nil
}

// AllowCheck counts one look for a stored run's new attempt, and reports whether it may be made.
func (l *Limiter) AllowCheck(who Visitor) bool { return l.checks.Allow() && l.checkQuota(who) == nil }

func (l *Limiter) checkQuota(who Visitor) error {
	q := l.config.Quota()
	// With none left, the client's own error says until when.
	if who.Trusted || q.Remaining == 0 || float64(q.Remaining) >= quotaReserve*float64(q.Limit) || !l.config.Now().Before(q.Reset) {
		return nil
	}
	return refusal.New(refusal.ErrLimited, "the rest of the GitHub quota is kept for sync until %s: try again then, or sign in",
		q.Reset.UTC().Format("15:04 UTC"))
}

// Charge spends of the visitors' daily bytes. The count survives a restart.
func (l *Limiter) Charge(ctx context.Context, who Visitor, size int64) error {
	if who.Trusted {
		return nil
	}
	l.budgeting.Lock()
	defer l.budgeting.Unlock()
	budgetNote := cmp.Or(l.config.Account, "visitors") + "/bytes"
	byDay, err := l.config.Notes.Notes(ctx, budgetNote)
	if err != nil {
		return err
	}
	today := budgetNote + "/" + result.Day(l.config.Now())
	spent, _ := strconv.ParseInt(byDay[today], 10, 64) // none yet today
	if spent+size > l.config.DailyBytes {
		return refusal.New(refusal.ErrLimited, "visitors' downloads from GitHub would pass today's budget of %d MiB: "+
			"sign in, or ask an operator to run `curvehouse ingest`", l.config.DailyBytes>>20)
	}
	if who.Browsing && float64(spent+size) > (1-runReserve)*float64(l.config.DailyBytes) {
		return refusal.New(refusal.ErrLimited, "the rest of today's budget for visitors' downloads from GitHub is kept for runs: "+
			"sign in, or come back tomorrow")
	}
	for day := range byDay {
		byDay[day] = "" // removes the note
	}
	byDay[today] = strconv.FormatInt(spent+size, 10)
	return l.config.Notes.PutNotes(ctx, byDay)
}
