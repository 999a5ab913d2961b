package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/limits"
	"github.com/curvehouse/curvehouse/ingest/internal/parallel"
	"github.com/curvehouse/curvehouse/ingest/internal/progress"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/internal/panics"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
)

// keeperPause is how long a run waits after a fault, or once the budget or the quota is spent.
const keeperPause = 15 * time.Minute

// Keeper archives the evidence of staged and official runs before GitHub deletes it. One goroutine at a time may make a Pass.
type Keeper struct {
	Reader *Reader
	// Limiter holds a daily budget of the keeper's own, and the quota's reserve.
	Limiter *limits.Limiter

	// settled holds each run as it was when nothing was left to fetch. Any change makes a new Run.
	settled  map[string]*result.Run
	tryAgain map[string]time.Time
}

// Pass archives what it can of every such run, oldest first, as those expire soonest.
func (k *Keeper) Pass(ctx context.Context) error {
	if k.settled == nil {
		k.settled, k.tryAgain = map[string]*result.Run{}, map[string]time.Time{}
	}
	due, err := k.due(ctx)
	if err != nil {
		return err
	}
	var failures []error
	for _, run := range due {
		err := panics.Catch(func() error { return k.keep(ctx, run) })
		if err == nil {
			k.settled[run.ID] = run
			continue
		}
		k.tryAgain[run.ID] = k.Reader.Now().Add(keeperPause)
		if !errors.Is(err, refusal.ErrLimited) {
			failures = append(failures, fmt.Errorf("run %s: %w", run.ID, err))
		}
		if isOutage(err) || ctx.Err() != nil {
			k.pauseAll()
			break
		}
	}
	return errors.Join(failures...)
}

// due lists the runs that may have evidence to archive now. A start must look at every run, so it reads their details together.
func (k *Keeper) due(ctx context.Context) (due []*result.Run, err error) {
	view := k.Reader.Journal.View()
	var ids []string
	for _, run := range slices.Backward(view.Runs()) {
		isKept := (run.State == result.Staged || run.State == result.Official) && k.Reader.Repos.Has(run.Repo)
		if isKept && k.settled[run.ID] != run && !k.Reader.Now().Before(k.tryAgain[run.ID]) {
			ids = append(ids, run.ID)
		}
	}
	err = view.EachDetail(ctx, ids, func(id string, detail result.Detail) {
		if hasEvidence(detail) {
			due = append(due, view.Run(id))
		} else {
			k.settled[id] = view.Run(id)
		}
	})
	return due, err
}

// Read reads some subjects of any run within the keeper's budget, less a reserve for archiving. Any goroutine may call it.
func (k *Keeper) Read(ctx context.Context, subjects []diagnosis.Subject, report progress.Func) error {
	return k.Reader.readAll(ctx, subjects, &payer{actor: "sign-off", limiter: k.Limiter, who: limits.Visitor{Browsing: true}}, report)
}

func (k *Keeper) pauseAll() {
	for _, run := range k.Reader.Journal.View().Runs() {
		k.tryAgain[run.ID] = k.Reader.Now().Add(keeperPause)
	}
}

// keep takes the smallest artifacts first, so that one huge log does not keep the rest out of the budget.
func (k *Keeper) keep(ctx context.Context, run *result.Run) (first error) {
	listed, err := k.Reader.newListings().of(ctx, run)
	if err != nil || listed.hash == "" {
		return err
	}
	index, err := listed.jobs(ctx)
	if err != nil {
		return err
	}
	wanted := slices.DeleteFunc(slices.Clone(listed.detail.Artifacts), func(a result.Artifact) bool {
		return !isOnGitHub(a) || !artifact.IsEvidence(a) && !index.NamesJob(a)
	})
	slices.SortStableFunc(wanted, func(a, b result.Artifact) int { return cmp.Compare(a.Size, b.Size) })
	p := &payer{actor: "archiving", limiter: k.Limiter, who: limits.Visitor{Admitted: true}}
	for some := range slices.Chunk(wanted, 2*parallel.Width) {
		outcomes, err := k.Reader.fetch(ctx, run, p, some)
		if err != nil {
			return err
		}
		for _, a := range outcomes {
			if isOutage(a.err) {
				return a.err
			}
			if !isFinal(a.err) {
				first = cmp.Or(first, a.err)
			}
		}
		if errors.Is(first, refusal.ErrLimited) {
			break // the rest are larger
		}
	}
	return first
}
