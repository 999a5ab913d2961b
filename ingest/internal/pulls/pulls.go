// Package pulls asks GitHub how a pull request stands, and remembers the answer.
// It changes no run, and what it remembers is not in the archive.
package pulls

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/curvehouse/curvehouse/ingest/github"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	"github.com/curvehouse/curvehouse/ingest/internal/notes"
	"github.com/curvehouse/curvehouse/ingest/internal/parallel"
	"github.com/curvehouse/curvehouse/ingest/internal/policy"
	"github.com/curvehouse/curvehouse/ingest/internal/refusal"
	"github.com/curvehouse/curvehouse/ingest/internal/repos"
	"github.com/curvehouse/curvehouse/ingest/internal/sweeps"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

// maxListings bounds the sweeps whose artifacts one look lists. The next look goes on with older ones.
const maxListings = 30

// Config is what a Reader needs.
type Config struct {
	GitHub *github.Client
	Notes  notes.Store
	Repos  *repos.Set
	Rules  policy.Rules
	Sweeps *sweeps.Finder
	Now    func() time.Time
}

// Reader reads pull requests. It is safe for concurrent use.
type Reader struct {
	Config
	known *otter.Cache[string, *result.Pull]
	// looking keeps an older answer from being stored over a newer one.
	looking parallel.Locks
}

// NewReader gives a reader.
func NewReader(config Config) *Reader {
	return &Reader{Config: config, known: otter.Must(&otter.Options[string, *result.Pull]{MaximumSize: 500})}
}

// Key names a pull request, and is no prefix of another's name.
func Key(repo string, number int) string {
	return fmt.Sprintf("pull/%s/%d/", strings.ToLower(repo), number)
}

// Known gives a pull request as it was last seen, or nil. The caller must not change it.
func (r *Reader) Known(ctx context.Context, repo string, number int) (*result.Pull, error) {
	key := Key(repo, number)
	if pull, ok := r.known.GetIfPresent(key); ok {
		return pull, nil
	}
	text, err := notes.Get(ctx, r.Notes, key)
	if err != nil || text == "" {
		return nil, err
	}
	pull := new(result.Pull)
	if err := json.Unmarshal([]byte(text), pull); err != nil {
		return nil, fmt.Errorf("read %s: %w", key, err)
	}
	pull, _ = r.known.SetIfAbsent(key, pull)
	return pull, nil
}

// Look asks GitHub about a pull request of a configured repository, and stores the answer.
func (r *Reader) Look(ctx context.Context, repo string, number int) (*result.Pull, error) {
	key := Key(repo, number)
	unlock, err := r.looking.Lock(ctx, key)
	if err != nil {
		return nil, err
	}
	defer unlock()
	before, err := r.Known(ctx, repo, number)
	if err != nil {
		return nil, err
	}
	pull, err := r.ask(ctx, repo, number, before)
	if err != nil {
		return nil, err
	}
	if before != nil {
		if pull.SeenAt = before.SeenAt; slices.Equal(encode.JSON(pull), encode.JSON(before)) {
			return before, nil
		}
	}
	pull.SeenAt = r.Now()
	if err := notes.Put(ctx, r.Notes, key, string(encode.JSON(pull))); err != nil {
		return nil, err
	}
	r.known.Set(key, pull)
	return pull, nil
}

func (r *Reader) ask(ctx context.Context, repo string, number int, before *result.Pull) (*result.Pull, error) {
	pr, err := r.GitHub.PullRequest(ctx, repo, number)
	if errors.Is(err, github.ErrNotFound) {
		return nil, refusal.New(store.ErrNotFound, "there is no pull request %d in %s", number, repo)
	}
	if err != nil {
		return nil, err
	}
	if err := r.Repos.CheckPrivacy(repo, pr.Private); err != nil {
		return nil, err
	}
	runs, commits, err := r.Sweeps.All(ctx, repo, pr)
	if err != nil {
		return nil, err
	}
	pull := &result.Pull{
		Repo: repo, Number: number, Title: pr.Title, Author: pr.Author, Branch: pr.Branch,
		State: stateOf(pr), URL: pr.URL, HeadSHA: pr.HeadSHA, Commits: commits,
	}
	for _, run := range slices.Backward(runs) {
		pull.Sweeps = append(pull.Sweeps, r.sweepOf(run))
	}
	if err := r.listArtifacts(ctx, pull, before); err != nil {
		return nil, err
	}
	return pull, r.readChoice(ctx, pull, pr)
}

func stateOf(pr github.PullRequest) string {
	switch {
	case pr.Merged:
		return "merged"
	case !pr.ClosedAt.IsZero():
		return "closed"
	}
	return "open"
}

func (r *Reader) sweepOf(run github.Run) result.Sweep {
	sweep := result.Sweep{
		ID: strconv.FormatInt(run.ID, 10), SHA: run.SHA, Attempt: run.Attempt,
		Status: run.Status, Conclusion: run.Conclusion, CreatedAt: run.CreatedAt,
	}
	if fork, ok := r.Rules.ForkSweepOf(run); ok {
		sweep.SHA = fork.SHA
	}
	return sweep
}

// listArtifacts tells the sweeps that measured something from the many that a label or a later push left idle.
func (r *Reader) listArtifacts(ctx context.Context, pull, before *result.Pull) error {
	var unlisted []*result.Sweep
	for i := range slices.Backward(pull.Sweeps) {
		sweep := &pull.Sweeps[i]
		if before != nil {
			at := slices.IndexFunc(before.Sweeps, func(s result.Sweep) bool { return s.ID == sweep.ID && s.Attempt == sweep.Attempt })
			if at >= 0 {
				sweep.Listed, sweep.HasResults = before.Sweeps[at].Listed, before.Sweeps[at].HasResults
			}
		}
		if !sweep.Listed && (sweep.Conclusion == "success" || sweep.Conclusion == "cancelled") {
			unlisted = append(unlisted, sweep)
		}
	}
	return parallel.Each(ctx, min(len(unlisted), maxListings), func(ctx context.Context, i int) error {
		id, _ := strconv.ParseInt(unlisted[i].ID, 10, 64) // it was written from a number
		artifacts, err := r.GitHub.Artifacts(ctx, pull.Repo, id)
		unlisted[i].Listed, unlisted[i].HasResults = true, slices.ContainsFunc(artifacts, r.Sweeps.HoldsResults)
		return err
	})
}

// readChoice finds the run that merging would publish, or did.
func (r *Reader) readChoice(ctx context.Context, pull *result.Pull, pr github.PullRequest) error {
	var counting sweeps.Counting
	if pr.Merged {
		counting.Until = pr.ClosedAt
	}
	choice, err := r.Sweeps.LastChoice(ctx, pull.Repo, pull.Number, counting)
	// A token that may only read cannot ask who may write. The rest of the answer stands without that.
	if errors.Is(err, github.ErrForbidden) || errors.Is(err, refusal.ErrInvalid) {
		pull.ReuseFault = err.Error()
		return nil
	}
	if err != nil || choice == nil {
		return err
	}
	pull.Reuse = &result.ReuseChoice{
		Command: choice.Command,
		RunID:   choice.RunID,
		Author:  choice.Comment.Author,
		URL:     fmt.Sprint(pull.URL, "#issuecomment-", choice.Comment.ID),
	}
	for _, sweep := range slices.Backward(pull.Sweeps) {
		holds, _ := pull.Holds(sweep.SHA)
		if pull.Reuse.RunID == "" && holds && sweep.Conclusion == "success" && sweep.HasResults {
			pull.Reuse.RunID = sweep.ID
		}
	}
	return nil
}
