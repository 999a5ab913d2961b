package standin

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// SweepLabel is the label that a pull request has unless it is given others.
const SweepLabel = "full-sweep-enabled"

// PullRequest is a pull request. Numbers are unique across repositories.
type PullRequest struct {
	Number                 int
	Repo, HeadRepo, Branch string
	// Commits are SHAs, oldest first.
	Commits []string
	// MergeSHA is set once it is merged.
	MergeSHA string
	MergedAt time.Time
	// Labels have been on it from the start. With no LabelEvents either, nil
	// means SweepLabel.
	Labels []string
	// LabelEvents are the later changes, oldest first.
	LabelEvents []LabelEvent
	Comments    []Comment

	// Title and Author default to those of its first run.
	Title, Author string
	// CreatedAt may be left zero, for a pull request that has always been there.
	CreatedAt time.Time
}

// LabelEvent adds or removes a label, by default now.
type LabelEvent struct {
	Label   string
	Removed bool
	At      time.Time
}

// Comment is a comment on a pull request, by default from the MEMBER "reviewer", now.
type Comment struct {
	ID                        int64
	Body, Author, Association string
	CreatedAt                 time.Time
	// Edits counts the changes made through the API.
	Edits int
}

// AddPullRequest adds or replaces a pull request and returns it with its
// defaults filled in.
func (s *Server) AddPullRequest(pr PullRequest) PullRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.savePullRequest(pr)
}

// UpdatePullRequest changes a pull request. change must not call the server.
func (s *Server) UpdatePullRequest(number int, change func(*PullRequest)) PullRequest {
	s.mu.Lock()
	defer s.mu.Unlock()
	pr := s.mustPullRequest(number).clone()
	change(&pr)
	return s.savePullRequest(pr)
}

// AddComment comments on a pull request and returns the comment with its ID.
func (s *Server) AddComment(number int, comment Comment) Comment {
	pr := s.UpdatePullRequest(number, func(pr *PullRequest) { pr.Comments = append(pr.Comments, comment) })
	return pr.Comments[len(pr.Comments)-1]
}

// Comments gives a pull request's comments, oldest first. Those posted through
// the API are by Bot.
func (s *Server) Comments(number int) []Comment {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.mustPullRequest(number).Comments)
}

func (s *Server) savePullRequest(pr PullRequest) PullRequest {
	pr = pr.clone()
	fill(&pr.Repo, Repo)
	fill(&pr.HeadRepo, pr.Repo)
	fill(&pr.Branch, fmt.Sprintf("change-%d", pr.Number))
	if pr.Labels == nil && pr.LabelEvents == nil {
		pr.Labels = []string{SweepLabel}
	}
	if pr.MergeSHA != "" && pr.MergedAt.IsZero() {
		pr.MergedAt = s.tick()
	}
	for i, event := range pr.LabelEvents {
		if event.At.IsZero() {
			pr.LabelEvents[i].At = s.tick()
		}
	}
	for i := range pr.Comments {
		comment := &pr.Comments[i]
		fill(&comment.ID, s.newID())
		fill(&comment.Author, "reviewer")
		fill(&comment.Association, "MEMBER")
		if comment.CreatedAt.IsZero() {
			comment.CreatedAt = s.tick()
		}
	}
	s.ensureRepo(pr.Repo)
	s.pulls[pr.Number] = &pr
	return pr.clone()
}

func (pr PullRequest) clone() PullRequest {
	pr.Commits = slices.Clone(pr.Commits)
	pr.Comments = slices.Clone(pr.Comments)
	pr.Labels = slices.Clone(pr.Labels)
	pr.LabelEvents = slices.Clone(pr.LabelEvents)
	return pr
}

func (s *Server) mustPullRequest(number int) *PullRequest {
	pr, ok := s.pulls[number]
	if !ok {
		panic(fmt.Sprintf("standin: no pull request %d", number))
	}
	return pr
}

func (s *Server) attachToPullRequest(run *Run) {
	if _, ok := s.pulls[run.PR]; !ok {
		s.savePullRequest(PullRequest{Number: run.PR, Repo: run.Repo, HeadRepo: run.HeadRepo, Branch: run.Branch})
	}
	pr := s.pulls[run.PR]
	fill(&run.HeadRepo, pr.HeadRepo)
	fill(&run.Branch, pr.Branch)
	fill(&pr.Title, run.Title)
	fill(&pr.Author, run.Actor)
	if !slices.Contains(pr.Commits, run.SHA) {
		pr.Commits = append(pr.Commits, run.SHA)
	}
}

// labelHistory gives every change of label, the first labels included.
func (pr *PullRequest) labelHistory() []LabelEvent {
	var history []LabelEvent
	for _, label := range pr.Labels {
		history = append(history, LabelEvent{Label: label, At: time.Unix(0, 0)})
	}
	return append(history, pr.LabelEvents...)
}

// SetPrivate adds a repository if need be, and says whether it answers only
// to the token.
func (s *Server) SetPrivate(repo string, private bool) {
	s.locked(func() { s.private[strings.ToLower(repo)] = private })
}

// RenameRepo gives a repository, with its runs and pull requests, a new name.
// The old one answers with a redirect.
func (s *Server) RenameRepo(old, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	rename := func(repos ...*string) {
		for _, repo := range repos {
			if strings.EqualFold(*repo, old) {
				*repo = name
			}
		}
	}
	for _, run := range s.runs {
		rename(&run.Repo, &run.HeadRepo)
	}
	for _, pr := range s.pulls {
		rename(&pr.Repo, &pr.HeadRepo)
	}
	s.private[strings.ToLower(name)], s.renamed[strings.ToLower(old)] = s.private[strings.ToLower(old)], name
}

// SetPermission gives a user admin, write, read or none in every repository.
// Any other user answers 404.
func (s *Server) SetPermission(user, permission string) {
	s.locked(func() { s.permissions[strings.ToLower(user)] = permission })
}

func (s *Server) ensureRepo(repo string) {
	if _, ok := s.private[strings.ToLower(repo)]; !ok {
		s.private[strings.ToLower(repo)] = false
	}
}
