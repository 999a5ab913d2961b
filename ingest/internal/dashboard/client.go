// Package dashboard reads the public API of an InferenceX dashboard, or of
// another Curvehouse, for a mirror.
package dashboard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest/internal/retry"
	"github.com/curvehouse/curvehouse/internal/spool"
)

const (
	maxResponseBytes = 512 << 20
	tries            = 4
	firstDelay       = 250 * time.Millisecond
	longestWait      = time.Minute
)

// ErrRefused is a 400 or a 404: the source has no such model or route.
var ErrRefused = errors.New("the source refused")

// Client reads one site. It sends no credentials.
type Client struct {
	// Site is the address without /api/v1.
	Site string
	http *http.Client
}

// New takes a site's address, with or without /api/v1.
func New(address string) (*Client, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil {
		return nil, errors.New("a dashboard's address starts with https:// and holds no password, " +
			"as in https://inferencex.semianalysis.com")
	}
	site := u.Scheme + "://" + u.Host + strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/api/v1")
	return &Client{Site: site, http: &http.Client{Timeout: 5 * time.Minute}}, nil
}

// Get reads a route under /api/v1 into a spool, trying again after a passing fault.
func (c *Client) Get(ctx context.Context, route string, into *spool.Spool) (*io.SectionReader, error) {
	var data *io.SectionReader
	err := retry.Do(ctx, retry.Policy{Tries: tries, Delay: firstDelay}, func() (err error) {
		data, err = c.getOnce(ctx, route, into)
		return err
	})
	switch {
	case err == nil:
		return data, nil
	case errors.Is(err, ErrRefused), ctx.Err() != nil:
		return nil, err
	}
	return nil, fmt.Errorf("read %s from %s: %w; run the mirror again to go on from here", route, c.Site, err)
}

// getOnce marks its errors for retry.Do.
func (c *Client) getOnce(ctx context.Context, route string, into *spool.Spool) (*io.SectionReader, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.Site+"/api/v1/"+route, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "curvehouse-mirror")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, statusError(route, response)
	}
	data, err := into.Copy(io.LimitReader(response.Body, maxResponseBytes+1))
	if data.Size() > maxResponseBytes {
		return nil, retry.Stop(fmt.Errorf("the answer passes the limit of %d MiB", maxResponseBytes>>20))
	}
	return data, err
}

func statusError(route string, response *http.Response) error {
	if response.StatusCode == http.StatusBadRequest || response.StatusCode == http.StatusNotFound {
		return retry.Stop(fmt.Errorf("%w %s with %s", ErrRefused, route, response.Status))
	}
	err := fmt.Errorf("it answered %s", response.Status)
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // most answers have none
	switch asked := time.Duration(seconds) * time.Second; {
	case asked > longestWait:
		return retry.Stop(err)
	case asked > 0:
		return retry.After(asked, err)
	}
	return err
}
