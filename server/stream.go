package server

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/gzip"
	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/internal/spool"
	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/budget"
)

const (
	// transferTime is how long a download may take in all.
	transferTime = 30 * time.Minute
	// streamChunk is what a stream makes in one turn, before it waits for its client.
	streamChunk = 1 << 20
	// A file on disk counts as this many times fewer bytes of memory, which bounds the temporary files too.
	diskDiscount = 32
)

// sendStream sends an answer that may be too large to hold, as it is written. Its bytes must follow from the view and the URL alone.
func (s *Server) sendStream(c echo.Context, view *store.View, build func(context.Context) (api.Response, error)) error {
	allowTime(c, transferTime)
	r := c.Request()
	etag := fmt.Sprintf(`"%x"`, xxhash.Sum64String(s.instance+answerKey(c, view, "")))
	var spooled *os.File
	defer func() { _ = spooled.Close() }()
	var response api.Response
	err := s.gateOf(c).DoHeavy(r.Context(), func(ctx context.Context) (err error) {
		if response, err = build(ctx); err != nil {
			return err
		}
		// A range needs the whole length, and a file that is compressed already is made whole anyway.
		if r.Header.Get("Range") != "" || response.Packed {
			_ = spooled.Close() // that of a try that was stopped
			spooled, err = writeToScratch(response)
			return err
		}
		return s.writeStream(ctx, c, view, response, etag)
	})
	switch {
	case err != nil && c.Response().Committed:
		s.opts.Log.Info("a download was cut short", "path", r.URL.Path, "error", err)
		panic(http.ErrAbortHandler) // a clean end would pass for a whole file
	case err != nil || spooled == nil:
		return err
	}
	return s.sendFile(c, spooled, func() { s.describeStream(c, view, response, etag) })
}

func (s *Server) describeStream(c echo.Context, view *store.View, response api.Response, etag string) {
	h := c.Response().Header()
	h.Set("Content-Type", response.ContentType)
	h.Set("Vary", "Accept-Encoding, Cookie")
	h.Set("Cache-Control", cacheControl(c, ""))
	h.Set("Accept-Ranges", "bytes")
	h.Set("ETag", etag)
	h.Set(creditHeader, s.credit(view))
	if response.FileName != "" {
		attachment(c, s.filePrefix()+response.FileName)
	}
}

func writeToScratch(response api.Response) (*os.File, error) {
	file, err := spool.Scratch()
	if err != nil {
		return nil, err
	}
	out := bufio.NewWriterSize(file, 64<<10)
	return file, errors.Join(response.Write(out), out.Flush())
}

// writeStream sets the headers only with the first bytes, so that a failure before them is answered as any other.
func (s *Server) writeStream(ctx context.Context, c echo.Context, view *store.View, response api.Response, etag string) error {
	r := c.Request()
	zipped := !isLocal(c) && acceptsEncoding(r, "gzip")
	if zipped {
		etag = strings.TrimSuffix(etag, `"`) + `-gzip"` // ranges are of the plain bytes
	}
	begin := func(status int) {
		if c.Response().Committed {
			return
		}
		s.describeStream(c, view, response, etag)
		if zipped {
			c.Response().Header().Set("Content-Encoding", "gzip")
		}
		c.Response().WriteHeader(status)
	}
	if strings.Contains(r.Header.Get("If-None-Match"), etag) {
		begin(http.StatusNotModified)
		return nil
	}
	if err := budget.Spend(ctx, 2*streamChunk); err != nil {
		return err
	}
	s.pace(c)
	isLast := false
	chunks := bufio.NewWriterSize(writerFunc(func(chunk []byte) (n int, err error) {
		err = budget.Idle(ctx, func(context.Context) error {
			begin(http.StatusOK)
			if r.Method == http.MethodHead {
				return budget.ErrDone
			}
			if n, err = c.Response().Write(chunk); err == nil && isLast {
				return budget.ErrDone
			}
			return err
		})
		return n, err
	}), streamChunk)
	var out io.Writer = chunks
	finish := func() error { return nil }
	if zipped {
		compressor := gzip.NewWriter(out)
		out, finish = compressor, compressor.Close
	}
	err := response.Write(out)
	if err == nil {
		err = finish()
	}
	if err == nil {
		isLast = true
		err = chunks.Flush()
	}
	if err != nil && !errors.Is(err, budget.ErrDone) {
		return err
	}
	begin(http.StatusOK) // an empty answer
	return nil
}

type writerFunc func([]byte) (int, error)

func (write writerFunc) Write(p []byte) (int, error) { return write(p) }

// sendFile sends a file, or the ranges of it that are asked for. describe sets its headers.
func (s *Server) sendFile(c echo.Context, file io.ReadSeeker, describe func()) error {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	release, err := s.gateOf(c).Park(size / diskDiscount)
	if err != nil {
		return err
	}
	defer release()
	describe()
	s.pace(c)
	http.ServeContent(c.Response(), c.Request(), "", time.Time{}, file)
	return nil
}
