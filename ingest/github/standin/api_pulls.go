package standin

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	gh "github.com/google/go-github/v93/github"
)

// Bot is the author of the comments posted through the API.
const Bot = "curvehouse[bot]"

const (
	maxListedCommits = 250
	maxCommentLength = 65536
)

func (s *Server) onPullRequest(handle func(*http.Request, *PullRequest) answer) endpoint {
	return func(r *http.Request, repo string) answer {
		if pr, ok := s.pulls[int(pathID(r))]; ok && strings.EqualFold(pr.Repo, repo) {
			return handle(r, pr)
		}
		return notFound()
	}
}

func (s *Server) getPullRequest(_ *http.Request, pr *PullRequest) answer {
	wire := s.wirePullRequest(pr)
	wire.Merged = new(pr.MergeSHA != "") // lists leave this out
	return respond(http.StatusOK, wire)
}

// listPullRequests knows only the filters head and state=all.
func (s *Server) listPullRequests(r *http.Request, repo string) answer {
	head, all := r.FormValue("head"), r.FormValue("state") == "all"
	return s.pullRequestsWhere(r, repo, func(pr *PullRequest) bool {
		owner, _, _ := strings.Cut(pr.HeadRepo, "/")
		return (head == "" || head == owner+":"+pr.Branch) && (all || pr.MergeSHA == "")
	})
}

func (s *Server) listPullRequestsOfCommit(r *http.Request, repo string) answer {
	sha := r.PathValue("sha")
	return s.pullRequestsWhere(r, repo, func(pr *PullRequest) bool { return pr.MergeSHA == sha || slices.Contains(pr.Commits, sha) })
}

func (s *Server) pullRequestsWhere(r *http.Request, repo string, matches func(*PullRequest) bool) answer {
	var found []*PullRequest
	for _, number := range slices.Sorted(maps.Keys(s.pulls)) {
		if pr := s.pulls[number]; strings.EqualFold(pr.Repo, repo) && matches(pr) {
			found = append(found, pr)
		}
	}
	return paged(r, found, s.wirePullRequest, bare)
}

func listCommits(r *http.Request, pr *PullRequest) answer {
	commits := pr.Commits[:min(len(pr.Commits), maxListedCommits)]
	return paged(r, commits, func(sha string) gh.RepositoryCommit { return gh.RepositoryCommit{SHA: &sha} }, bare)
}

// wireLabel is a label in an event.
type wireLabel struct {
	Name string `json:"name"`
}

type wireLabelEvent struct {
	Event     string        `json:"event"`
	Label     wireLabel     `json:"label"`
	CreatedAt *gh.Timestamp `json:"created_at"`
}

func listLabelEvents(r *http.Request, pr *PullRequest) answer {
	return paged(r, pr.labelHistory(), func(event LabelEvent) wireLabelEvent {
		kind := "labeled"
		if event.Removed {
			kind = "unlabeled"
		}
		return wireLabelEvent{Event: kind, Label: wireLabel{Name: event.Label}, CreatedAt: timestamp(event.At)}
	}, bare)
}

func listComments(r *http.Request, pr *PullRequest) answer {
	return paged(r, pr.Comments, wireComment, bare)
}

func (s *Server) postComment(r *http.Request, pr *PullRequest) answer {
	return s.withCommentBody(r, func(body string) answer {
		comment := Comment{ID: s.newID(), Body: body, Author: Bot, Association: "NONE", CreatedAt: s.tick()}
		pr.Comments = append(pr.Comments, comment)
		return respond(http.StatusCreated, wireComment(comment))
	})
}

func (s *Server) editComment(r *http.Request, repo string) answer {
	return s.withCommentBody(r, func(body string) answer {
		for _, pr := range s.pulls {
			i := slices.IndexFunc(pr.Comments, func(c Comment) bool { return c.ID == pathID(r) })
			if i >= 0 && strings.EqualFold(pr.Repo, repo) {
				pr.Comments[i].Body = body
				pr.Comments[i].Edits++
				return respond(http.StatusOK, wireComment(pr.Comments[i]))
			}
		}
		return notFound()
	})
}

func (s *Server) withCommentBody(r *http.Request, write func(body string) answer) answer {
	if s.faults.refuseComments {
		return refusal(http.StatusForbidden, "Resource not accessible by integration")
	}
	var request gh.IssueCommentRequest
	err := json.NewDecoder(r.Body).Decode(&request)
	if err != nil || request.Body == "" || utf8.RuneCountInString(request.Body) > maxCommentLength {
		return refusal(http.StatusUnprocessableEntity, "Validation Failed")
	}
	return write(request.Body)
}

func (s *Server) getPermission(r *http.Request, _ string) answer {
	permission, ok := s.permissions[strings.ToLower(r.PathValue("user"))]
	if !ok {
		return notFound()
	}
	return respond(http.StatusOK, map[string]string{"permission": permission, "role_name": permission})
}

func (s *Server) wirePullRequest(pr *PullRequest) *gh.PullRequest {
	wire := &gh.PullRequest{
		ID:             new(int64(pr.Number)),
		Number:         &pr.Number,
		Title:          &pr.Title,
		User:           &gh.User{Login: &pr.Author},
		HTMLURL:        new(PullRequestURL(pr.Repo, pr.Number)),
		CreatedAt:      timestamp(pr.CreatedAt),
		ClosedAt:       timestamp(pr.MergedAt),
		MergedAt:       timestamp(pr.MergedAt),
		MergeCommitSHA: optional(pr.MergeSHA),
		Head:           &gh.PullRequestBranch{Ref: &pr.Branch, Repo: s.wireRepo(pr.HeadRepo)},
		Base:           &gh.PullRequestBranch{Ref: new("main"), Repo: s.wireRepo(pr.Repo)},
	}
	if len(pr.Commits) > 0 {
		wire.Head.SHA = &pr.Commits[len(pr.Commits)-1]
	}
	for _, event := range pr.labelHistory() {
		wire.Labels = slices.DeleteFunc(wire.Labels, func(label *gh.Label) bool { return label.GetName() == event.Label })
		if !event.Removed {
			wire.Labels = append(wire.Labels, &gh.Label{Name: event.Label})
		}
	}
	return wire
}

func wireComment(comment Comment) *gh.IssueComment {
	return &gh.IssueComment{
		ID:                &comment.ID,
		Body:              &comment.Body,
		User:              &gh.User{Login: &comment.Author},
		AuthorAssociation: &comment.Association,
		CreatedAt:         timestamp(comment.CreatedAt),
	}
}
