package server

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"
)

const (
	consultEvery   = time.Second
	consultTimeout = 2 * time.Second
	// outOfTouch is the age at which a request renews the writer's word itself, as nothing else does.
	outOfTouch = 5 * time.Second
	// privacyProbe is a route for readers that every release has, and that does nothing for a run that does not exist.
	privacyProbe = "api/v1/runs/local-00000000/check"
)

// writerWord is what a replica has heard from its writer about who may read. It is
// not stored: after a restart, the writer may have changed its mind.
type writerWord struct {
	audience audience
	// version is that of the replica's view just before the writer named the audience.
	version uint64
	// knowsSignOuts is set once the writer has listed them, or has proved too old to keep any.
	knowsSignOuts bool
	// hasOurSignOuts says that the writer took those of this replica when it was last asked.
	hasOurSignOuts bool
	// askedAt is when the last try began, and fault why it failed.
	askedAt time.Time
	fault   string
}

func (r *replica) isOutOfTouch() bool { return time.Since(r.word.Load().askedAt) > outOfTouch }

// Follow keeps a replica told of its writer's privacy and sign-outs until ctx
// ends. Without it, requests do the asking. On a writer it returns at once.
func (s *Server) Follow(ctx context.Context) {
	for s.replica != nil && ctx.Err() == nil {
		s.consultWriter(time.Now())
		select {
		case <-ctx.Done():
		case <-time.After(consultEvery):
		}
	}
}

// consultWriter returns once the writer has been asked after a moment. What it does not answer stays as it was.
func (s *Server) consultWriter(after time.Time) {
	s.replica.consulting.Lock()
	defer s.replica.consulting.Unlock()
	before := s.replica.word.Load()
	if before.askedAt.After(after) {
		return
	}
	// Others may be waiting for this answer, so no request can cancel it.
	ctx, cancel := context.WithTimeout(context.Background(), consultTimeout)
	defer cancel()
	word := *before
	word.askedAt, word.fault, word.hasOurSignOuts = time.Now(), "", false
	err := s.askAudience(ctx, &word)
	if err == nil && s.opts.AdminToken != "" {
		err = s.tradeSignOuts(ctx, &word)
	}
	if err != nil {
		word.fault = err.Error()
	}
	s.replica.word.Store(&word)

	if err != nil && before.fault == "" {
		s.opts.Log.Warn("the writer cannot be asked who may read", "error", err)
	}
	if word.audience != before.audience {
		s.opts.Log.Info("the writer says who may read", "private", word.audience == adminsOnly)
	}
}

// askAudience tries the writer's door as a visitor would.
func (s *Server) askAudience(ctx context.Context, word *writerWord) error {
	version := s.opts.Store.View().Version()
	status, _, err := s.replica.call(ctx, http.MethodGet, privacyProbe, "", nil)
	switch {
	case err != nil:
		return err
	case status == http.StatusNoContent:
		word.audience = anyone
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		word.audience = adminsOnly
	default:
		return fmt.Errorf("%s answered %d, which no writer would: check --follow", privacyProbe, status)
	}
	word.version = version
	return nil
}

// tradeSignOuts takes the writer's sign-outs, and gives it those that it lacks.
func (s *Server) tradeSignOuts(ctx context.Context, word *writerWord) error {
	status, body, err := s.replica.call(ctx, http.MethodGet, signOutsPath, s.opts.AdminToken, nil)
	if err != nil {
		return err
	}
	if status == http.StatusNotFound { // an older release
		word.knowsSignOuts = true
		return nil
	}
	var theirs signOuts
	if status != http.StatusOK || json.Unmarshal(body, &theirs) != nil {
		return fmt.Errorf("%s answered %d: a replica needs its writer's CURVEHOUSE_ADMIN_TOKEN", signOutsPath, status)
	}
	ours, err := s.sessions.add(ctx, theirs)
	if ours == nil {
		return err
	}
	word.knowsSignOuts = true // even if they could not be stored, as a restart asks again
	if !ours.equals(theirs.with(signOuts{})) {
		status, _, err = s.replica.call(ctx, http.MethodPost, signOutsPath, s.opts.AdminToken, ours.encode())
		if err != nil {
			return err
		}
		if status != http.StatusNoContent {
			return fmt.Errorf("%s answered %d to this replica's sign-outs", signOutsPath, status)
		}
	}
	word.hasOurSignOuts = true
	return nil
}

// call makes a small request of the writer.
func (r *replica) call(ctx context.Context, method, path, token string, body []byte) (status int, answer []byte, err error) {
	request, err := http.NewRequestWithContext(ctx, method, r.writer.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Cache-Control", "no-cache")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(io.LimitReader(response.Body, maxFormBytes))
	return response.StatusCode, answer, err
}
