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
)

const (
	maxResponseBytes = 512 << 20
	tries            = 4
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
		return nil, errors.New("a dashboard's address starts with https:// and holds no password, as in https://inferencex.semianalysis.com")
	}
	site := u.Scheme + "://" + u.Host + strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/api/v1")
	return &Client{site, &http.Client{Timeout: 5 * time.Minute}}, nil
}

// Get reads a route under /api/v1, trying again after a passing fault.
func (c *Client) Get(ctx context.Context, route string) ([]byte, error) {
	for try, wait := 1, 250*time.Millisecond; ; try, wait = try+1, 2*wait {
		data, asked, err := c.once(ctx, route)
		if err == nil || errors.Is(err, ErrRefused) {
			return data, err
		}
		if try == tries || asked > longestWait {
			return nil, fmt.Errorf("read %s from %s: %w; run the mirror again to go on from here", route, c.Site, err)
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(max(wait, asked)):
		}
	}
}

func (c *Client) once(ctx context.Context, route string) (data []byte, retryAfter time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.Site+"/api/v1/"+route, nil)
	if err != nil {
		return nil, 0, err
	}
	request.Header.Set("User-Agent", "curvehouse-mirror")
	response, err := c.http.Do(request)
	if err != nil {
		return nil, 0, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusBadRequest, http.StatusNotFound:
		return nil, 0, fmt.Errorf("%w %s with %s", ErrRefused, route, response.Status)
	default:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // most answers have none
		return nil, time.Duration(seconds) * time.Second, fmt.Errorf("it answered %s", response.Status)
	}
	if data, err = io.ReadAll(io.LimitReader(response.Body, maxResponseBytes+1)); len(data) > maxResponseBytes {
		return nil, time.Hour, fmt.Errorf("the answer passes the limit of %d MiB", maxResponseBytes>>20)
	}
	return data, 0, err
}
