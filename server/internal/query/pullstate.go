package query

import (
	"cmp"
	"slices"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/server/internal/words"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

// PullRef names a pull request. An empty Repo is that of the official runs.
type PullRef struct {
	Repo   string
	Number int
}

// PullState is what is known of a pull request just now.
type PullState struct {
	PullRef
	// Known is nil until GitHub has answered once.
	Known *result.Pull
	// Asking says that GitHub is being asked, and Fault why it could not be.
	Asking bool
	Fault  string
}

// ChosenRun gives the run that /use leads to, or "".
func (s PullState) ChosenRun() string {
	if s.Known == nil || s.Known.Reuse == nil {
		return ""
	}
	return s.Known.Reuse.RunID
}

// Notices say what GitHub could not be asked.
func (s PullState) Notices() (notices []string) {
	switch {
	case s.Fault == "":
	case s.Known == nil:
		notices = []string{"only the sweeps that are stored here are shown, as GitHub could not be asked: " + s.Fault}
	default:
		seen := s.Known.SeenAt.UTC().Format("2006-01-02 15:04 UTC")
		notices = []string{"the pull request is shown as it was at " + seen + ", as GitHub could not be asked again: " + s.Fault}
	}
	if s.Known != nil && s.Known.ReuseFault != "" {
		notices = append(notices, "which run has been chosen is not known: "+s.Known.ReuseFault)
	}
	return lists.Map(notices, words.Sentence)
}

// PullOf names the pull request that a run swept, or for a merge the one that its sweep did. Its number is 0 if there is none.
func PullOf(view *store.View, run *result.Run) PullRef {
	run = cmp.Or(view.Run(run.ReusedRunID), run)
	if !run.IsSweep() || run.Origin != result.FromGitHub {
		return PullRef{}
	}
	return PullRef{Repo: run.Repo, Number: run.PR}
}

// PullURL gives the page of a run's pull request, or "".
func (s Source) PullURL(run *result.Run) string {
	if run.Repo == "" {
		return ""
	}
	return s.pullURL(PullRef{Repo: run.Repo, Number: run.PR})
}

func (s Source) pullURL(ref PullRef) string {
	if ref.Number == 0 {
		return ""
	}
	q, ok := s.pullLink(ref.Repo)
	if !ok {
		return ""
	}
	return q.URL(link.Pull(ref.Number))
}

// pullLink names a repository only where a link must.
func (s Source) pullLink(name string) (link.Query, bool) {
	repo, ok := s.Repo(name)
	if official, _ := s.Repo(""); repo == official {
		repo = ""
	}
	return link.Query{Repo: repo}, ok
}

// isOfPull reports whether a run belongs to the pull request, as a sweep or as its merge.
func (s Source) isOfPull(run *result.Run) bool {
	if run.PR != s.Pull.Number || run.Repo == "" {
		return false
	}
	repo, _ := s.Repo(run.Repo)
	return repo == s.Pull.Repo
}

func (s Source) tries() (tries result.Tries, idle []result.Sweep) {
	var listed []result.Sweep
	if s.Pull.Known != nil {
		listed = s.Pull.Known.Sweeps
	}
	return result.TriesOf(listed, s.View.Runs(), s.isOfPull)
}

// UnfetchedTries lists the pull request's tries that are not stored.
func (s Source) UnfetchedTries() (ids []string) {
	if s.Pull.Known == nil {
		return nil
	}
	tries, _ := s.tries()
	for _, t := range tries {
		if t.Run == nil {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

// HasRunsOfPull reports whether the warehouse alone has something to show of the pull request.
func (s Source) HasRunsOfPull() bool { return slices.ContainsFunc(s.View.Runs(), s.isOfPull) }

// TriesToFetch lists those of the pull request's newest tries, and its chosen one, that GitHub has more of than is stored.
func (s Source) TriesToFetch() (ids []string) {
	if s.Pull.Known == nil {
		return nil
	}
	tries, _ := s.tries()
	for i, t := range slices.Backward(tries) {
		isWanted := len(tries)-i <= maxTries || t.ID == s.Pull.ChosenRun()
		isBehind := t.Run == nil || !t.Run.Finished() || t.Run.Incomplete || max(t.Run.Attempt, t.Run.NewerAttempt) < t.Attempt
		if isWanted && isBehind {
			ids = append(ids, t.ID)
		}
	}
	return ids
}
