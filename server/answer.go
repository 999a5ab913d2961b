package server

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/gzip"
	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/internal/spool"
	"github.com/curvehouse/curvehouse/server/internal/admit"
	"github.com/curvehouse/curvehouse/server/internal/api"
	"github.com/curvehouse/curvehouse/store"
)

const (
	// largeAnswer is more than a socket takes at once, so a client that stops reading keeps it in memory.
	largeAnswer = 256 << 10
	// hugeAnswer is more than is held in memory, or cached.
	hugeAnswer   = 4 << 20
	creditHeader = "X-Data-Source"
)

// answer is a finished response. It is made whole before any of it is sent, so
// a failure never sends half a page, and it is kept compressed.
type answer struct {
	status      int
	contentType string
	gzipped     []byte
	// spooled stands in for gzipped in a huge answer. Its file goes when the answer is collected.
	spooled      *io.SectionReader
	etag         string
	fileName     string
	credit       string
	cacheControl string
	// inline shows a named file where it is opened. policy replaces the pages' content policy.
	inline bool
	policy string

	// senders counts those who are being sent it, and unpark is for the last of them.
	sending sync.Mutex
	senders int
	unpark  func()
}

func (a *answer) size() int64 {
	if a.spooled != nil {
		return a.spooled.Size()
	}
	return int64(len(a.gzipped))
}

func (a *answer) open() io.Reader {
	if a.spooled != nil {
		return spool.Again(a.spooled)
	}
	return bytes.NewReader(a.gzipped)
}

// park counts an answer's bytes once, however many clients are slow to take them.
func (a *answer) park(gate *admit.Gate) (release func(), err error) {
	a.sending.Lock()
	defer a.sending.Unlock()
	if a.senders == 0 {
		if a.unpark, err = gate.Park(min(a.size(), hugeAnswer+a.size()/diskDiscount)); err != nil {
			return nil, err
		}
	}
	a.senders++
	return func() {
		a.sending.Lock()
		defer a.sending.Unlock()
		if a.senders--; a.senders == 0 {
			a.unpark()
		}
	}, nil
}

// compressor is all that compress needs, which is more than most pages allocate.
type compressor struct {
	gzip   *gzip.Writer
	chunks *bufio.Writer
	buffer []byte
}

var compressors = sync.Pool{New: func() any {
	const chunk = 64 << 10
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return &compressor{gzip: w, chunks: bufio.NewWriterSize(nil, chunk), buffer: make([]byte, chunk)}
}}

// compress gzips one chunk while write makes the next, as the two take about
// the same time.
func compress(to io.Writer, write func(io.Writer) error) error {
	c := compressors.Get().(*compressor)
	plain, sink := io.Pipe()
	defer sink.Close()
	c.gzip.Reset(to)
	c.chunks.Reset(sink)
	compressed := make(chan error, 1)
	go func() {
		_, err := io.CopyBuffer(c.gzip, plain, c.buffer)
		plain.CloseWithError(err)
		compressed <- errors.Join(err, c.gzip.Close())
	}()
	err := cmp.Or(write(c.chunks), c.chunks.Flush(), sink.Close(), <-compressed)
	c.gzip.Reset(io.Discard) // or the pool would keep the answer
	compressors.Put(c)       // not after a panic, when the goroutine may still be at work
	return err
}

func makeAnswer(status int, response api.Response) (*answer, error) {
	body, hash := &spool.Spool{Memory: hugeAnswer}, xxhash.New()
	whole, err := body.Add(func(to io.Writer) error { return compress(io.MultiWriter(to, hash), response.Write) })
	a := &answer{status: status, contentType: response.ContentType, etag: fmt.Sprintf(`W/"%x"`, hash.Sum64())}
	if err == nil && whole.Size() > hugeAnswer {
		a.spooled = whole
		return a, nil
	}
	defer body.Discard()
	if err == nil {
		a.gzipped, err = spool.Load(whole)
	}
	return a, err
}

func acceptsEncoding(r *http.Request, encoding string) bool {
	for offer := range strings.SplitSeq(r.Header.Get("Accept-Encoding"), ",") {
		name, quality, weighted := strings.Cut(offer, ";")
		if strings.TrimSpace(name) == encoding {
			return !weighted || strings.Trim(quality, " q=0.") != ""
		}
	}
	return false
}

func attachment(c echo.Context, name string) { nameFile(c, "attachment", name) }

func nameFile(c echo.Context, disposition, name string) {
	name = strings.Map(func(r rune) rune {
		if r > '~' || r < ' ' || strings.ContainsRune(`/\":;`, r) {
			return '-'
		}
		return r
	}, name)
	c.Response().Header().Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": name}))
}

func cacheControl(c echo.Context, asked string) string {
	caching := cmp.Or(asked, "no-cache")
	if callerOf(c).admin && !strings.HasPrefix(caching, "public") {
		return "private, " + caching
	}
	return caching
}

func (s *Server) send(c echo.Context, a *answer) error {
	h := c.Response().Header()
	r := c.Request()
	if a.size() > largeAnswer {
		release, err := a.park(s.gateOf(c))
		if err != nil {
			return err
		}
		defer release()
		s.pace(c)
	}
	h.Set("Content-Type", a.contentType)
	h.Set("Vary", "Accept-Encoding, Cookie")
	h.Set("Cache-Control", cacheControl(c, a.cacheControl))
	if a.inline {
		nameFile(c, "inline", a.fileName)
	} else if a.fileName != "" {
		attachment(c, a.fileName)
	}
	if a.policy != "" {
		h.Set("Content-Security-Policy", a.policy)
	}
	if a.policy == embedPolicy {
		h.Del("X-Frame-Options")
	}
	if a.credit != "" {
		h.Set(creditHeader, a.credit)
	}
	if a.status == http.StatusOK {
		h.Set("ETag", a.etag)
		if strings.Contains(r.Header.Get("If-None-Match"), a.etag[2:]) {
			return c.NoContent(http.StatusNotModified)
		}
	}
	if acceptsEncoding(r, "gzip") {
		h.Set("Content-Encoding", "gzip")
		h.Set("Content-Length", strconv.FormatInt(a.size(), 10))
		return c.Stream(a.status, a.contentType, a.open())
	}
	plain, err := gzip.NewReader(a.open())
	if err != nil {
		return err
	}
	c.Response().WriteHeader(a.status)
	_, err = io.Copy(c.Response(), plain)
	return err
}

// credit names where the warehouse's data comes from, in text that a header can hold.
func (s *Server) credit(view *store.View) string {
	if s.opts.Demo != nil {
		return "Generated demo data; nothing here was measured."
	}
	var sources []string
	for _, run := range view.Runs() {
		source := cmp.Or(run.Credit, run.Repo)
		if source != "" && len(sources) < 5 && len(source) < 200 && !slices.Contains(sources, source) {
			sources = append(sources, source)
		}
	}
	if len(sources) == 0 {
		return ""
	}
	slices.Sort(sources)
	return "Data from " + strings.Trim(strconv.QuoteToASCII(strings.Join(sources, ", ")), `"`) + ". Credit the source when you reuse it."
}
