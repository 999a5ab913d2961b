// Package mcp offers the questions of package query to agents, as tools of the
// Model Context Protocol. No tool changes a run's state. Each answer is small
// and paged, names its units and its page, and says which text is not ours.
package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/curvehouse/curvehouse/server/internal/link"
	"github.com/curvehouse/curvehouse/server/internal/query"
)

// MaxRequestBytes bounds one request.
const MaxRequestBytes = 64 << 10

// Fetch gets what a question needs from GitHub, within the caller's limits. Its notices say what it had to do without.
type Fetch func(query.Needs) (source query.Source, notices []string, err error)

// Caller runs one tool call for whoever sent a request, and words its error for them.
type Caller func(ctx context.Context, call func(context.Context, Fetch) error) error

type callerKey struct{}

// Serve answers one request. It keeps no session, so any replica can take the next.
func Serve(w http.ResponseWriter, r *http.Request, caller Caller) {
	handler().ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)))
}

// handler is made at first use, as inferring the schemas would slow every command's start.
var handler = sync.OnceValue(func() http.Handler {
	server := sdk.NewServer(&sdk.Implementation{Name: "curvehouse", Title: "Curvehouse", Version: "1"}, nil)
	add(server, findRunsTool, findRuns)
	add(server, reviewTool, reviewRun)
	add(server, signoffTool, signoffRun)
	add(server, explainTool, explain)
	add(server, compareTool, compare)
	add(server, curvesTool, curves)
	add(server, evalsTool, evals)
	add(server, searchLogTool, searchLog)
	return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
		Stateless:                    true,
		JSONResponse:                 true,
		MaxRequestBodyBytes:          MaxRequestBytes,
		PropagateRequestCancellation: true,
		// It would refuse every request that a proxy on this machine passes on. The server checks the origin itself.
		DisableLocalhostProtection: true,
	})
})

// tool is what an agent reads before it calls one.
type tool struct {
	name, description string
	// choices names, for each input that takes only some values, the parameter of a link that lists them.
	choices map[string]string
}

// answered is a pointer to a tool's output.
type answered[Out any] interface {
	*Out
	common() *about
}

func add[In, Out any, Ptr answered[Out]](server *sdk.Server, t tool, answer func(context.Context, *call, In) (Out, error)) {
	input, output := schemaOf[In](), schemaOf[Out]()
	for name, param := range t.choices {
		shape, _ := link.ShapeOf(param)
		for _, value := range shape.Choices {
			input.Properties[name].Enum = append(input.Properties[name].Enum, value)
		}
	}
	marks := untrusted{Note: untrustedNote, Fields: foreignFields(reflect.TypeFor[Out](), "")}
	described := &sdk.Tool{
		Name:         t.name,
		Description:  t.description,
		InputSchema:  input,
		OutputSchema: output,
		Annotations:  &sdk.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true},
	}
	sdk.AddTool(server, described, func(ctx context.Context, _ *sdk.CallToolRequest, in In) (_ *sdk.CallToolResult, out Out, err error) {
		err = ctx.Value(callerKey{}).(Caller)(ctx, func(ctx context.Context, fetch Fetch) (err error) {
			c := &call{fetch: fetch}
			if out, err = answer(ctx, c, in); err != nil {
				return err
			}
			c.about.Untrusted = marks
			*Ptr(&out).common() = c.about
			return c.finish()
		})
		return nil, out, err
	})
}

func schemaOf[T any]() *jsonschema.Schema {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		panic(err) // the types are this package's, and every tool is tested
	}
	return schema
}

// call is one call of a tool. It gathers what every answer has.
type call struct {
	fetch  Fetch
	source query.Source
	about  about
}

// need fetches what the question needs. The source is then there to be asked.
func (c *call) need(needs query.Needs) (err error) {
	var notices []string
	c.source, notices, err = c.fetch(needs)
	c.notice(notices...)
	return err
}

func (c *call) notice(notices ...string) {
	for _, notice := range notices {
		if notice != "" && !slices.Contains(c.about.Notices, quote(notice)) {
			c.about.Notices = append(c.about.Notices, quote(notice))
		}
	}
}

// address gives a path of this server in full.
func (c *call) address(path string) string { return c.source.Site + path }

func (c *call) finish() error {
	if c.about.Page > c.about.Pages {
		return invalid("page", fmt.Errorf("the answer has %d", c.about.Pages))
	}
	return nil
}

// input is one input of a tool, with the parameter of a link that means the same.
type input struct{ name, param, value string }

// parse reads a tool's inputs as the link that asks the same question.
func parse(inputs ...input) (link.Query, error) {
	values := url.Values{}
	for _, in := range inputs {
		values.Set(in.param, in.value)
	}
	q, err := link.Parse(values)
	if bad, ok := errors.AsType[*link.Error](err); ok {
		for _, in := range inputs {
			if in.param == bad.Param {
				return q, invalid(in.name, bad.Cause)
			}
		}
	}
	return q, err
}

func invalid(name string, cause error) error { return &link.Error{Param: name, Cause: cause} }
