package github

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	gh "github.com/google/go-github/v93/github"
)

// downloadKey marks the context of a request whose 302 is not to be followed.
type downloadKey struct{}

// bodyReader consumes a download. It runs again, from the start, on a retry.
type bodyReader func(response *http.Response, body io.Reader) error

func newStorageClient() *http.Client {
	pool := newPool()
	pool.DisableCompression = true // the digest is of the bytes as stored
	return &http.Client{Transport: pool}
}

// download reads what an endpoint of the repository redirects to. A signed URL
// lasts a minute, so each try asks for a new one.
func (c *Client) download(ctx context.Context, repo, endpoint string, read bodyReader) error {
	if !c.HasToken() {
		return ErrNoToken
	}
	return c.retry(ctx, transient, func() error {
		signed, err := c.signedURL(ctx, repo, endpoint)
		if err != nil {
			return err
		}
		err = c.readSigned(ctx, signed, read)
		if err == nil || errors.Is(err, ErrTooLarge) || errors.Is(err, ErrExpired) {
			return err
		}
		return unavailable(err)
	})
}

func (c *Client) signedURL(ctx context.Context, repo, endpoint string) (*url.URL, error) {
	signed, _, err := callOnce(ctx, c, repo, func(ctx context.Context, owner, name string) (*url.URL, *gh.Response, error) {
		ctx = context.WithValue(ctx, downloadKey{}, true)
		request, err := c.api.NewRequest(ctx, http.MethodGet, fmt.Sprintf("repos/%s/%s/%s", owner, name, endpoint), nil)
		if err != nil {
			return nil, nil, err
		}
		response, err := c.api.Do(request, nil)
		if redirect, ok := errors.AsType[*gh.RedirectionError](err); ok && redirect.Location != nil {
			return request.URL.ResolveReference(redirect.Location), response, nil
		}
		if err == nil {
			err = errors.New("the answer names no download")
		}
		return nil, response, err
	})
	return signed, err
}

func (c *Client) readSigned(ctx context.Context, signed *url.URL, read bodyReader) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(c.options.Timeout, func() { cancel(errTimeout) })
	defer stall.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, signed.String(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", userAgent)
	response, err := c.storage.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return read(response, progressReader{body: response.Body, progressed: func() { stall.Reset(c.options.Timeout) }})
	case http.StatusGone: // a 404 here contradicts the API, which has just led to it
		return ErrExpired
	}
	return fmt.Errorf("its storage answered %d", response.StatusCode)
}

// progressReader reports each read, so that only a stall times out and a
// large download does not.
type progressReader struct {
	body       io.Reader
	progressed func()
}

func (r progressReader) Read(p []byte) (int, error) {
	defer r.progressed()
	return r.body.Read(p)
}
