package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"
)

var agentName = &sdk.Implementation{Name: "curvehouse", Title: "Curvehouse", Version: "1"}

func (a *app) mcpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "mcp",
		Short: "Serve agents on stdin and stdout, by the Model Context Protocol",
		Long: "Serve agents on stdin and stdout, by the Model Context Protocol. No tool changes a run's state.\n" +
			"The data folder is held only during a call, so other commands and `serve` can use it meanwhile.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serveAgent(cmd.Context(), os.Stdin) },
	}
}

func (a *app) serveAgent(ctx context.Context, stdin io.ReadCloser) error {
	// An agent's client starts this in a folder of its own choosing, and shows nobody that a new warehouse was made there.
	if a.startsEmpty() {
		return fmt.Errorf("there is no data folder %s: give --data its whole path, or give --server", a.data)
	}
	a.publicURL = cmp.Or(a.publicURL, "http://"+defaultAddress)
	r := &agentRelay{app: a}
	offered := &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}
	server := sdk.NewServer(agentName, &sdk.ServerOptions{Capabilities: offered})
	if a.server == "" {
		sdk.AddTool(server, sqlTool, r.sql)
	}
	server.AddReceivingMiddleware(r.relay)
	err := server.Run(ctx, &sdk.IOTransport{Reader: stdin, Writer: unclosed{Writer: a.stdout}})
	if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// agentRelay hands an agent's calls to the server's /mcp, which has every tool but sql.
type agentRelay struct {
	app *app
	// calling lets one call at a time open the database, if no server holds it.
	calling sync.Mutex
}

func (r *agentRelay) relay(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		switch request := request.(type) {
		case *sdk.ListToolsRequest:
			own, err := next(ctx, method, request)
			if err != nil {
				return nil, err
			}
			return own, r.addTools(ctx, own.(*sdk.ListToolsResult))
		case *sdk.CallToolRequest:
			if request.Params.Name != sqlTool.Name {
				return r.call(ctx, request.Params), nil
			}
		}
		return next(ctx, method, request)
	}
}

func (r *agentRelay) addTools(ctx context.Context, list *sdk.ListToolsResult) error {
	return r.withSession(ctx, func(session *sdk.ClientSession) error {
		served, err := session.ListTools(ctx, nil)
		if err == nil {
			list.Tools = append(served.Tools, list.Tools...)
		}
		return err
	})
}

// call gives a failure as the tool's own, which an agent gets to read.
func (r *agentRelay) call(ctx context.Context, params *sdk.CallToolParamsRaw) *sdk.CallToolResult {
	answer := new(sdk.CallToolResult)
	err := r.withSession(ctx, func(session *sdk.ClientSession) error {
		relayed := &sdk.CallToolParams{Name: params.Name}
		if len(params.Arguments) > 0 {
			relayed.Arguments = params.Arguments
		}
		served, err := session.CallTool(ctx, relayed)
		if err == nil {
			answer.Content, answer.StructuredContent, answer.IsError = served.Content, served.StructuredContent, served.IsError
		}
		return err
	})
	if err != nil {
		answer.SetError(err)
	}
	return answer
}

func (r *agentRelay) withClient(ctx context.Context, use func(*client) error) error {
	r.calling.Lock()
	defer r.calling.Unlock()
	return r.app.withClient(ctx, use)
}

func (r *agentRelay) withSession(ctx context.Context, use func(*sdk.ClientSession) error) error {
	return r.withClient(ctx, func(c *client) error {
		defer c.http.CloseIdleConnections()
		signed := *c.http
		signed.Transport = signedTransport{next: cmp.Or(c.http.Transport, http.DefaultTransport), token: c.token}
		transport := &sdk.StreamableClientTransport{Endpoint: c.base + "/mcp", HTTPClient: &signed, DisableStandaloneSSE: true}
		session, err := sdk.NewClient(agentName, nil).Connect(ctx, transport, nil)
		if err != nil {
			return fmt.Errorf("%s/mcp did not answer; a private site needs CURVEHOUSE_ADMIN_TOKEN: %w", c.base, err)
		}
		defer session.Close()
		return use(session)
	})
}

// signedTransport sends a bearer token, if there is one.
type signedTransport struct {
	next  http.RoundTripper
	token string
}

func (t signedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if t.token != "" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+t.token)
	}
	return t.next.RoundTrip(r)
}
