package github

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"
)

const (
	idleConnections = 32
	maxRedirects    = 5
	maxAnswerBytes  = 32 << 20
)

var errRedirectLoop = errors.New("too many redirects")

func newPool() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		MaxIdleConnsPerHost: idleConnections,
		IdleConnTimeout:     90 * time.Second,
	}
}

// apiTransport adds the token, watches the rate limit, and makes each
// repeated GET conditional.
type apiTransport struct {
	next   http.RoundTripper
	base   *url.URL
	token  string
	limits *limits
	cache  *otter.Cache[string, cachedAnswer]
}

func (t *apiTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	// Deciding at each hop keeps the token from any other host or port.
	if t.token != "" && request.URL.Scheme == t.base.Scheme && strings.EqualFold(request.URL.Host, t.base.Host) {
		request.Header.Set("Authorization", "Bearer "+t.token)
	}
	key := request.Method + " " + request.URL.String()
	cached, isCached := t.cache.GetIfPresent(key)
	if isCached {
		request.Header.Set("If-None-Match", cached.etag)
	}

	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := readAtMost(response.Body, response.ContentLength, maxAnswerBytes)
	if err != nil {
		return nil, err
	}
	if err := t.limits.observe(response.StatusCode, response.Header, body, time.Now()); err != nil {
		return nil, err
	}

	switch etag := response.Header.Get("Etag"); {
	case response.StatusCode == http.StatusNotModified && isCached:
		response.StatusCode = http.StatusOK
		body = cached.body
		if response.Header.Get("Link") == "" {
			response.Header.Set("Link", cached.link)
		}
	case response.StatusCode == http.StatusOK && request.Method == http.MethodGet && etag != "":
		t.cache.Set(key, cachedAnswer{etag: etag, link: response.Header.Get("Link"), body: body})
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	response.ContentLength = int64(len(body))
	return response, nil
}

// checkAPIRedirect follows a moved repository, but stops at a download's
// signed URL and where net/http would turn a write into a GET.
func checkAPIRedirect(next *http.Request, via []*http.Request) error {
	first := via[0]
	switch {
	case next.Method != first.Method:
		return http.ErrUseLastResponse
	case first.Context().Value(downloadKey{}) != nil && next.Response.StatusCode == http.StatusFound:
		return http.ErrUseLastResponse
	case len(via) > maxRedirects:
		return errRedirectLoop
	}
	return nil
}

// readAtMost reads a body whose announced length may be unknown (-1).
func readAtMost(body io.Reader, announced, limit int64) ([]byte, error) {
	if announced > limit {
		return nil, tooLarge(limit)
	}
	buffer := bytes.NewBuffer(make([]byte, 0, max(announced, 0)+bytes.MinRead))
	if _, err := copyAtMost(buffer, body, limit); err != nil {
		return nil, err
	}
	return buffer.Bytes(), nil
}

func copyAtMost(to io.Writer, body io.Reader, limit int64) (size int64, err error) {
	size, err = io.Copy(to, io.LimitReader(body, limit))
	if err != nil {
		return size, err
	}
	switch _, err := io.CopyN(io.Discard, body, 1); {
	case err == nil:
		return size, tooLarge(limit)
	case !errors.Is(err, io.EOF):
		return size, err
	}
	return size, nil
}

func tooLarge(limit int64) error { return fmt.Errorf("%w of %d bytes", ErrTooLarge, limit) }
