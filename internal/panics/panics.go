// Package panics keeps a bug, met in a stranger's file, from ending the process.
// A panic can be caught only in its own goroutine, so every one that reads data comes through here.
package panics

import (
	"errors"
	"fmt"
	"log/slog"
	"path"
	"runtime"
	"runtime/debug"
	"strings"
)

// ErrBug is the kind of a caught panic. Trying again would meet it again.
var ErrBug = errors.New("a bug in Curvehouse")

type caught struct {
	error
	stack []byte
}

func (c caught) Unwrap() error { return c.error }

// Catch does some work, and gives a panic in it as an ErrBug.
func Catch(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = caught{error: fmt.Errorf("%w, at %s: %v", ErrBug, origin(), cause), stack: debug.Stack()}
		}
	}()
	return work()
}

// Guard is Catch for work that is handed to an errgroup.
func Guard(work func() error) func() error { return func() error { return Catch(work) } }

// origin names the code that panicked, in words that a page may show: a stack holds the paths of the machine that built it.
func origin() string {
	const ours = 3 // Callers, origin and the deferred function
	callers := make([]uintptr, 16)
	frames := runtime.CallersFrames(callers[:runtime.Callers(ours, callers)])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, "runtime.") {
			return fmt.Sprintf("%s (%s:%d)", path.Base(frame.Function), path.Base(frame.File), frame.Line)
		}
	}
}

// Stack gives a log record the stack of the panic behind an error, and nothing for any other error.
func Stack(err error) slog.Attr {
	if c, ok := errors.AsType[caught](err); ok {
		return slog.String("stack", string(c.stack))
	}
	return slog.Attr{}
}
