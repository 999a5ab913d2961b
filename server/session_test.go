package server_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/server"
)

func (s *site) signOut(cookie string) reply { return s.post("/logout", "", "Cookie", cookie) }

// admits tells, for each cookie, whether it signs a browser in.
func (s *site) admits(cookies ...string) (admitted []bool) {
	for _, cookie := range cookies {
		admitted = append(admitted, s.get("/import", "Cookie", cookie).Code == http.StatusOK)
	}
	return admitted
}

func TestSigningOutEndsThatSessionAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(preview(1, results(sweep(1))))
	copied, other := s.signIn(), s.signIn()
	same(t, "after a restart", s.restarted().admits(copied, other), []bool{true, true})
	s.post("/logout", "", "Cookie", copied, "Sec-Fetch-Site", "cross-site").is(http.StatusForbidden)
	same(t, "after another site's try", s.admits(copied), []bool{true})

	s.signOut(copied).is(http.StatusSeeOther)
	s.post("/api/v1/runs/1/stage", "", "Cookie", copied).is(http.StatusUnauthorized)
	same(t, "after signing out", s.admits(copied, other, s.signIn()), []bool{false, true, true})
	same(t, "after another restart", s.restarted().admits(copied, other), []bool{false, true})

	fresh := newSite(t)
	same(t, "on a new database", fresh.admits(copied, other, fresh.signIn()), []bool{false, false, true})
	must(0, s.options.Store.PutNotes(t.Context(), map[string]string{"server/sign-outs": "{garbled"}))
	same(t, "with a garbled list", s.restarted().admits(copied, other), []bool{false, false})
}

func TestTheListOfSignOutsIsBoundedAndForgetsNone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	oldest, signedOut := s.signIn(), s.signIn()
	s.signOut(signedOut)
	var many struct {
		Sessions []int64 `json:"sessions"`
	}
	now := time.Now().UnixNano()
	for i := range int64(1500) {
		many.Sessions = append(many.Sessions, now+i)
	}
	newest := s.signIn()
	body := string(must(json.Marshal(many)))
	s.post("/api/v1/signouts", body).is(http.StatusUnauthorized)
	s.get("/api/v1/signouts").is(http.StatusUnauthorized)
	s.post("/api/v1/signouts", body, "Authorization", "Bearer "+adminToken).is(http.StatusNoContent)
	same(t, "its length", len(decode[struct{ Sessions []int64 }](s.restarted().asOwner("/api/v1/signouts")).Sessions), 1000)
	same(t, "sessions", s.restarted().admits(oldest, signedOut, newest), []bool{false, false, true})
}

func TestASignOutThatCannotBeStoredSaysSo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	cookie := s.signIn()
	must(0, s.options.Store.Close())
	s.signOut(cookie).is(http.StatusOK).says("could not be stored")
	same(t, "while the server runs", s.admits(cookie), []bool{false})
	later := s.signIn() // the store has recovered, so this keeps the list
	same(t, "after a restart", s.restarted().admits(cookie, later), []bool{false, true})
}

func TestSignOutsReachEveryServer(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	atWriter, atReplica, whileAway, kept := p.replica.signIn(), p.writer.signIn(), p.writer.signIn(), p.replica.signIn()
	p.replica.signOut(atReplica).is(http.StatusSeeOther)
	same(t, "on the writer", p.writer.admits(atWriter, atReplica, kept), []bool{true, false, true})

	p.stopWriter()
	p.replica.signOut(whileAway).is(http.StatusOK).says("until it can be told")
	same(t, "with the writer away", p.replica.admits(whileAway, kept, p.replica.signIn()), []bool{false, true, true})
	p.replica = p.replica.restarted()
	same(t, "before it has heard from the writer", p.replica.admits(whileAway, kept), []bool{false, false})
	p.replica.post("/login", "token="+adminToken).is(http.StatusServiceUnavailable).says("has not yet heard from its writer")

	p.startWriter(false)
	p.replica.follow()
	p.writer.comesToAnswer(http.StatusSeeOther, "/import", "Cookie", whileAway)
	p.writer.signOut(atWriter)
	p.replica.comesToAnswer(http.StatusSeeOther, "/import", "Cookie", atWriter)
	same(t, "at last", p.replica.admits(atReplica, whileAway, kept), []bool{false, false, true})

	p.running.Store(newSite(t)) // the writer's database was lost
	p.replica.comesToAnswer(http.StatusSeeOther, "/import", "Cookie", kept)
}

func TestAReplicaRevokesForAWriterThatCannot(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	p.publish(1)
	cookie := p.writer.signIn()
	p.running.Store(&site{server: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/api/v1/signouts" {
			http.NotFound(w, r)
			return
		}
		p.writer.server.ServeHTTP(w, r)
	})})
	same(t, "before", p.replica.admits(cookie), []bool{true})
	p.replica.signOut(cookie).is(http.StatusOK).says("older release")
	p.replica.restarted().post("/api/v1/runs/1/retract", "reason=x", "Cookie", cookie).is(http.StatusUnauthorized)
	same(t, "the state", p.writer.state("1"), "official")
}

func TestASignedOutPressLeadsToSignInAndBack(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	p.writer.add(preview(201, results(sweep(1))))
	const html = "text/html,application/xhtml+xml"
	expired := server.New(p.writer.options).CookieUntil(time.Now().Add(-time.Second))
	for _, s := range []*site{p.writer, p.replica} {
		back := func(path string, headers ...string) string {
			to := must(url.Parse(s.post(path, "reason=x", headers...).is(http.StatusSeeOther).Header().Get("Location")))
			same(t, path+" leads to", to.Path, "/login")
			next := s.get(to.String()).says("nothing was changed").html().Find(`[name="next"]`).AttrOr("value", "")
			return s.post("/login", "token="+adminToken+"&next="+url.QueryEscape(next)).Header().Get("Location")
		}
		for _, path := range s.changePaths() {
			if strings.Contains(path, "dispatches") {
				s.post(path, "", "Accept", html).is(http.StatusUnauthorized).says(`{"error":`)
				continue
			}
			same(t, path, back(path, "Accept", html, "Cookie", expired, "Referer", "http://example.com/runs/201?x=1"), "/runs/201?x=1")
			s.post(path, "", "Accept", html, "Sec-Fetch-Site", "cross-site").is(http.StatusForbidden)
			if path != "/import" {
				s.post(path, "", "Accept", "*/*", "Origin", "http://example.com").is(http.StatusUnauthorized).says(`{"error":`)
				s.post(path, "", "Accept", html, "Authorization", "Bearer wrong").is(http.StatusUnauthorized).says(`{"error":`)
			}
		}
		const stage = "/api/v1/runs/201/stage"
		same(t, "with no referrer", back(stage, "Accept", html), "/runs/201")
		same(t, "the import page's script", back("/import", "Origin", "http://example.com"), "/import")
		for from, want := range map[string]string{"https://other.example/x": "/x", "http://example.com//other.example": "/inference"} {
			same(t, from, back(stage, "Accept", html, "Referer", from), want)
		}
	}
	same(t, "the state", p.writer.state("201"), "unofficial")

	off := p.writer.with(func(o *server.Options) { o.AdminToken = "" }).post("/api/v1/runs/201/stage", "", "Accept", html)
	holds(t, off.is(http.StatusForbidden).says("CURVEHOUSE_ADMIN_TOKEN").Header().Get("Content-Type"), "text/html")
}

func TestTheSignInPageSaysWhereTheTokenComesFrom(t *testing.T) {
	t.Parallel()
	p := newPair(t)
	off := func(o *server.Options) { o.AdminToken = "" }
	p.writer.get("/login").says("It is the value of CURVEHOUSE_ADMIN_TOKEN").omits("printed", "nothing was changed")
	p.writer.with(func(o *server.Options) { o.AdminTokenPrinted = true }).get("/login").says("printed a sign-in link").omits(adminToken)
	p.writer.with(off).get("/login").says("Sign-in is off", "remote changes are off").omits("Admin token")
	p.replica.with(off).get("/login").says("Sign-in is off", "to its writer's")
}
