package retry

import (
	"context"
	"io"
)

const readTries = 3

// Reading opens a stream and reads it, and starts again if it breaks off. read must close
// the stream or keep it. Opening is not tried again, as whatever opens has retries of its own.
func Reading(ctx context.Context, open func() (io.ReadCloser, error), read func(io.ReadCloser) error) error {
	return Do(ctx, Policy{Tries: readTries}, func() error {
		body, err := open()
		if err != nil {
			return Stop(err)
		}
		return read(body)
	})
}
