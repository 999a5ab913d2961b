package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/user"
	"slices"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/server"
	"github.com/curvehouse/curvehouse/store/review"
)

// client calls a server's API.
type client struct {
	http        *http.Client
	base, token string
	actor       string
	stderr      io.Writer
	// site starts the links that commands print.
	site string
	// told holds the notices that have been printed.
	told []string
	// lastStep is when progress was last printed.
	lastStep time.Time
}

// withClient calls use with a client of --server, of the server that runs on
// the data folder, or else of one started for this command alone.
func (a *app) withClient(ctx context.Context, use func(*client) error) error {
	c := &client{
		http:   &http.Client{CheckRedirect: refuseRedirect},
		base:   a.server,
		stderr: a.stderr,
		site:   cmp.Or(a.publicURL, a.server, "http://"+defaultAddress),
		actor:  a.getenv("GITHUB_ACTOR"),
	}
	if me, err := user.Current(); err == nil {
		c.actor = cmp.Or(c.actor, me.Username)
	}
	if a.server != "" {
		c.token = a.getenv("CURVEHOUSE_ADMIN_TOKEN")
		a.noteIgnoredFlags()
		return use(c)
	}
	if a.startsEmpty() {
		fmt.Fprintf(a.stderr, "Starting a new data folder, %s; name another with --data.\n", a.data)
	}
	err := a.inTurn(ctx, func() error { return a.withOwnServer(ctx, c, use) })
	if errors.Is(err, errServed) {
		a.noteIgnoredFlags()
		return use(c.through(a.data))
	}
	return err
}

func (a *app) noteIgnoredFlags() {
	for _, name := range a.serverOnly {
		fmt.Fprintf(a.stderr, "The running server's own --%s is in force; restart it to change that.\n", name)
	}
}

// refuseRedirect keeps a change from being turned into a GET, which does nothing.
func refuseRedirect(next *http.Request, _ []*http.Request) error {
	return fmt.Errorf("it redirects to %s://%s; give --server the final address", next.URL.Scheme, next.URL.Host)
}

// through points the client at the socket in a folder.
func (c *client) through(dir string) *client {
	c.base = "http://curvehouse"
	c.http.Transport = &http.Transport{
		DisableCompression: true,
		DialContext:        func(ctx context.Context, _, _ string) (net.Conn, error) { return dialSocket(ctx, dir) },
	}
	return c
}

func (a *app) withOwnServer(ctx context.Context, c *client, use func(*client) error) (err error) {
	opts, err := a.ingestOptions(ctx)
	if err != nil {
		return err
	}
	w, err := a.openWarehouse(ctx, opts)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, w.close()) }()
	// Its socket is its own: another command must not depend on one that is about to end.
	dir, err := os.MkdirTemp("", "curvehouse-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	listener, err := listenSocket(dir)
	if err != nil {
		return err
	}
	own := server.HTTP(server.New(server.Options{Store: w.store, Ingester: w.ingester, Band: a.band, PublicURL: a.publicURL}).Local())
	go func() { _ = own.Serve(listener) }()
	defer func() { _ = own.Shutdown(context.WithoutCancel(ctx)) }()
	defer c.http.CloseIdleConnections()
	return use(c.through(dir))
}

// send makes a request and gives its body, or the server's own words for a failure.
func (c *client) send(ctx context.Context, method, path, contentType string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, body)
	if err != nil {
		return nil, err
	}
	request.Header.Set(server.ActorHeader, url.QueryEscape(c.actor))
	if method == http.MethodPost {
		request.Header.Set("Content-Type", contentType)
		request.Header.Set("Accept", server.ProgressType)
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("the server did not answer: %w", err)
	}
	if c.base == "http://curvehouse" {
		c.site = cmp.Or(response.Header.Get(server.SiteHeader), c.site)
	}
	if response.StatusCode == http.StatusOK {
		for _, escaped := range response.Header.Values(server.StaleHeader) {
			if notice, _ := url.QueryUnescape(escaped); !slices.Contains(c.told, notice) { // a garbled one is blank
				c.told = append(c.told, notice)
				fmt.Fprintln(c.stderr, review.Printable(notice))
			}
		}
		return response.Body, nil
	}
	defer response.Body.Close()
	var failure server.Event
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&failure) != nil || failure.Error == "" {
		return nil, fmt.Errorf("%s answered %s", c.base, response.Status)
	}
	isBusy := response.StatusCode == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != ""
	return nil, &refusal{message: failure.Error, status: response.StatusCode, isBusy: isBusy}
}

// refusal is a failure in the server's own words.
type refusal struct {
	message string
	status  int
	// isBusy says that the server has waited as long as it will, and is still at work on the answer.
	isBusy bool
}

func (r *refusal) Error() string { return r.message }

// copy streams a GET's answer to w.
func (c *client) copy(ctx context.Context, w io.Writer, path string) error {
	body, err := c.send(ctx, http.MethodGet, path, "", nil)
	if err != nil {
		return err
	}
	defer body.Close()
	_, err = io.Copy(w, body)
	return err
}

func get[T any](ctx context.Context, c *client, path string) (value T, err error) {
	var body strings.Builder
	err = c.copy(ctx, &body, path)
	if err == nil {
		err = json.Unmarshal([]byte(body.String()), &value)
		if err != nil {
			err = fmt.Errorf("%s does not answer as Curvehouse does: %w", c.base, err)
		}
	}
	return value, err
}

func post[T any](ctx context.Context, c *client, path string, form url.Values) (T, error) {
	return postBody[T](ctx, c, path, "application/x-www-form-urlencoded", strings.NewReader(form.Encode()))
}

// postBody makes an admin call, printing its progress until its result comes.
func postBody[T any](ctx context.Context, c *client, path, contentType string, content io.Reader) (value T, err error) {
	body, err := c.send(ctx, http.MethodPost, path, contentType, content)
	if err != nil {
		return value, err
	}
	defer body.Close()
	events := json.NewDecoder(body)
	for {
		var event server.Event
		switch err := events.Decode(&event); {
		case err != nil:
			return value, fmt.Errorf("the server stopped before it answered, so check whether the change was made: %w", err)
		case event.Error != "":
			return value, errors.New(event.Error)
		case event.Progress == nil:
			return value, json.Unmarshal(event.Result, &value)
		}
		c.report(*event.Progress)
	}
}

// report prints a step, but of a count only the ends and one a second.
func (c *client) report(step ingest.Step) {
	if step.Total > 0 {
		if step.Done > 1 && step.Done < step.Total && time.Since(c.lastStep) < time.Second {
			return
		}
		step.Message += fmt.Sprintf(" (%d of %d)", step.Done, step.Total)
	}
	c.lastStep = time.Now()
	fmt.Fprintln(c.stderr, review.Printable(step.Message))
}
