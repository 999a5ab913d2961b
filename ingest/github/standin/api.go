package standin

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	defaultPageSize = 30
	maxPageSize     = 100
	maxRequestBytes = 1 << 20
)

// answer is an endpoint's reply.
type answer struct {
	status int
	header http.Header
	body   []byte
}

// endpoint answers a request on a repository that the caller may see. It runs
// under the server's lock.
type endpoint func(r *http.Request, repo string) answer

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for route, handle := range map[string]endpoint{
		"GET ":                                   s.getRepo,
		"GET /actions/runs":                      s.listRuns,
		"GET /actions/workflows/{workflow}/runs": s.listRuns,
		"GET /actions/runs/{id}":                 s.onRun(s.getRun),
		"GET /actions/runs/{id}/jobs":            s.onRun(listJobs),
		"GET /actions/runs/{id}/artifacts":       s.onRun(listArtifacts),
		"GET /actions/artifacts/{id}/zip":        needToken(s.downloadArtifact),
		"GET /actions/jobs/{id}/logs":            needToken(s.downloadLog),
		"GET /pulls":                             s.listPullRequests,
		"GET /pulls/{id}":                        s.onPullRequest(s.getPullRequest),
		"GET /pulls/{id}/commits":                s.onPullRequest(listCommits),
		"GET /commits/{sha}/pulls":               s.listPullRequestsOfCommit,
		"GET /issues/{id}/events":                s.onPullRequest(listLabelEvents),
		"GET /issues/{id}/comments":              s.onPullRequest(listComments),
		"POST /issues/{id}/comments":             needToken(s.onPullRequest(s.postComment)),
		"PATCH /issues/comments/{id}":            needToken(s.editComment),
		"GET /collaborators/{user}/permission":   needToken(s.getPermission),
	} {
		method, path, _ := strings.Cut(route, " ")
		mux.Handle(method+" /repos/{owner}/{name}"+path, s.serve(handle))
	}
	mux.Handle("/", s.serve(func(*http.Request, string) answer { return notFound() }))
	return mux
}

func (s *Server) serve(handle endpoint) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// Read first: a slow sender must not hold the lock.
		body, _ := io.ReadAll(io.LimitReader(r.Body, maxRequestBytes))
		r.Body = io.NopCloser(bytes.NewReader(body))
		request := s.admit(r, false)
		var reply answer
		s.locked(func() {
			reply = s.answer(r, request, handle)
			request.Status = reply.status
			s.requests = append(s.requests, request)
			s.quota.describe(w.Header())
		})
		reply.write(w)
	}
}

func (s *Server) answer(r *http.Request, request Request, handle endpoint) answer {
	s.quota.renew(time.Now())
	if fault := s.faults.take(request); fault.answer.status != 0 {
		if fault.carriedOut {
			handle(r, r.PathValue("owner")+"/"+r.PathValue("name"))
		}
		return fault.answer
	}
	if given := r.Header.Get("Authorization"); request.Authorized && given != "Bearer "+s.Token && given != "token "+s.Token {
		return refusal(http.StatusUnauthorized, "Bad credentials")
	}
	if s.quota.used >= s.quota.limit {
		return refusal(http.StatusForbidden, "API rate limit exceeded")
	}
	reply := notFound()
	repo := r.PathValue("owner") + "/" + r.PathValue("name")
	if name, moved := s.renamed[strings.ToLower(repo)]; moved {
		reply = movedTo(r, repo, name)
	} else if private, exists := s.private[strings.ToLower(repo)]; exists && (!private || request.Authorized) {
		reply = handle(r, repo)
	}
	if reply.status == http.StatusOK && r.Method == http.MethodGet {
		etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(append([]byte(reply.header.Get("Link")), reply.body...)))
		if r.Header.Get("If-None-Match") == etag {
			return answer{status: http.StatusNotModified, header: http.Header{"Etag": {etag}}}
		}
		reply.header.Set("Etag", etag)
	}
	s.quota.used++
	return reply
}

func (a answer) write(w http.ResponseWriter) {
	maps.Copy(w.Header(), a.header)
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(a.status)
	_, _ = w.Write(a.body) // the client may have left
}

func needToken(handle endpoint) endpoint {
	return func(r *http.Request, repo string) answer {
		if r.Header.Get("Authorization") == "" {
			return refusal(http.StatusUnauthorized, "Requires authentication")
		}
		return handle(r, repo)
	}
}

func respond(status int, value any) answer {
	return answer{status: status, header: http.Header{}, body: marshal(value)}
}

func refusal(status int, message string) answer {
	return respond(status, map[string]string{"message": message, "status": strconv.Itoa(status)})
}

// movedTo redirects a request on a renamed repository, in a way that keeps its method.
func movedTo(r *http.Request, old, name string) answer {
	reply := refusal(http.StatusTemporaryRedirect, "Moved Permanently")
	if r.Method == http.MethodGet {
		reply.status = http.StatusMovedPermanently
	}
	reply.header.Set("Location", strings.Replace(r.URL.RequestURI(), old, name, 1))
	return reply
}

func notFound() answer { return refusal(http.StatusNotFound, "Not Found") }

// marshal encodes this package's own values, which fails only on a NaN given to a builder.
func marshal(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic("standin: " + err.Error())
	}
	return data
}

// pathID gives 0, which nothing has, for a path that holds no number.
func pathID(r *http.Request) int64 {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	return id
}

// paged answers with the requested page of items, converted, in an envelope.
func paged[Item, Wire any](r *http.Request, items []Item, convert func(Item) Wire, envelope func([]Wire) any) answer {
	query := r.URL.Query()
	page, _ := strconv.Atoi(query.Get("page"))
	size, _ := strconv.Atoi(query.Get("per_page"))
	if size <= 0 {
		size = defaultPageSize
	}
	size = min(size, maxPageSize)
	last := max((len(items)+size-1)/size, 1)
	page = min(max(page, 1), last+1)

	converted := []Wire{}
	for _, item := range items[min((page-1)*size, len(items)):min(page*size, len(items))] {
		converted = append(converted, convert(item))
	}
	var links []string
	link := func(relation string, page int) {
		query.Set("page", strconv.Itoa(page))
		links = append(links, fmt.Sprintf(`<http://%s%s?%s>; rel="%s"`, r.Host, r.URL.Path, query.Encode(), relation))
	}
	if page > 1 {
		link("prev", page-1)
		link("first", 1)
	}
	if page < last {
		link("next", page+1)
		link("last", last)
	}
	reply := respond(http.StatusOK, envelope(converted))
	if links != nil {
		reply.header.Set("Link", strings.Join(links, ", "))
	}
	return reply
}

// bare is the envelope of a list that is a plain array.
func bare[Wire any](page []Wire) any { return page }
