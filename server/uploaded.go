package server

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/result"
)

const (
	// MaxUploadBytes bounds all the files of one import together, but for its traces, logs and telemetry.
	MaxUploadBytes = 256 << 20
	previewLife    = 30 * time.Minute
	previewsHeld   = 4
)

// upload is an import's files and its other fields.
type upload struct {
	uploadedFiles
	values url.Values
	// inMemory counts the bytes that are not in the spool.
	inMemory int64
}

// uploadedFiles holds results in memory, and evidence, which may be large, in one file on disk.
type uploadedFiles struct {
	results  []artifact.File
	evidence []artifact.Stream
	spool    *os.File
}

func (f uploadedFiles) names() []string {
	return slices.Concat(
		lists.Map(f.results, func(file artifact.File) string { return file.Name }),
		lists.Map(f.evidence, func(stream artifact.Stream) string { return stream.Name }),
	)
}

func (f uploadedFiles) discard() {
	if f.spool != nil {
		_ = f.spool.Close() // it has no name, so nothing of it is kept either way
	}
}

var errUploadTooLarge = echo.NewHTTPError(http.StatusRequestEntityTooLarge,
	fmt.Sprintf("the upload passes the limit of %d MiB of results, %d GiB of traces and logs, or %d files; "+
		"import a folder rather than a zip of it, or import it in parts", MaxUploadBytes>>20, artifact.MaxEvidenceBytes>>30,
		artifact.MaxMembers))

// readUpload reads a multipart body, or takes the whole body as one file. The caller discards its files.
func readUpload(c echo.Context) (upload, error) {
	r := c.Request()
	u := upload{values: maps.Clone(c.QueryParams())}
	name := cmp.Or(u.values.Get("name"), "upload")
	limit := int64(MaxUploadBytes)
	isForm := strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/")
	if isForm || artifact.IsEvidencePath(name) {
		limit += artifact.MaxEvidenceBytes
	}
	if r.ContentLength > limit {
		return u, errUploadTooLarge
	}
	allowTime(c, time.Hour)
	r.Body = http.MaxBytesReader(c.Response(), r.Body, limit)
	parts, err := r.MultipartReader()
	if err == nil {
		err = u.readParts(parts)
	} else {
		err = u.addFile(name, r.Body)
	}
	if err == nil {
		return u, nil
	}
	u.discard()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge || errors.Is(err, errUploadTooLarge) {
		return u, errUploadTooLarge
	}
	if _, onDisk := errors.AsType[*os.PathError](err); onDisk {
		return u, fmt.Errorf("hold the upload: %w", err)
	}
	return u, fmt.Errorf("%w: the upload cannot be read: %w", ingest.ErrInvalid, err)
}

func (u *upload) readParts(parts *multipart.Reader) error {
	for range artifact.MaxMembers + 1 {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := u.addPart(part); err != nil {
			return err
		}
	}
	return errUploadTooLarge
}

// addPart keeps a file's folders, which name its artifact. They never choose a path here.
func (u *upload) addPart(part *multipart.Part) error {
	_, params, err := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
	if err != nil {
		return err
	}
	name, isFile := params["filename"]
	if !isFile {
		value, err := u.readAll(part)
		u.values.Add(params["name"], strings.TrimSpace(string(value)))
		return err
	}
	if name == "" || strings.Contains(name, "/") && !artifact.WantedPath(name) && !artifact.IsEvidencePath(name) {
		return nil
	}
	return u.addFile(name, part)
}

func (u *upload) readAll(from io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(from, MaxUploadBytes+1-u.inMemory))
	u.inMemory += int64(len(data))
	if u.inMemory > MaxUploadBytes {
		return nil, errUploadTooLarge
	}
	return data, err
}

func (u *upload) addFile(name string, from io.Reader) (err error) {
	if !artifact.IsEvidencePath(name) {
		data, err := u.readAll(from)
		u.results = append(u.results, artifact.File{Artifact: result.Artifact{Name: name}, Data: data})
		return err
	}
	if u.spool == nil {
		if u.spool, err = os.CreateTemp("", "curvehouse-upload-"); err != nil {
			return err
		}
		if err := os.Remove(u.spool.Name()); err != nil {
			return err
		}
	}
	start, err := u.spool.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	size, err := io.Copy(u.spool, from)
	u.evidence = append(u.evidence, artifact.Stream{Name: name, Data: io.NewSectionReader(u.spool, start, size)})
	return err
}

// uploads holds the files of the last few previews, so that keeping one needs
// no second upload.
type uploads struct {
	mu   sync.Mutex
	held []heldUpload
}

type heldUpload struct {
	ticket string
	files  uploadedFiles
	// previewed spells the choices that the preview was made with.
	previewed string
}

func (h *uploads) hold(files uploadedFiles, previewed string) (ticket string) {
	ticket = rand.Text()
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.held) == previewsHeld {
		h.held[0].files.discard()
		h.held = slices.Delete(h.held, 0, 1)
	}
	h.held = append(h.held, heldUpload{ticket: ticket, files: files, previewed: previewed})
	time.AfterFunc(previewLife, func() { h.take(ticket).files.discard() })
	return ticket
}

func (h *uploads) take(ticket string) (held heldUpload) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if at := slices.IndexFunc(h.held, func(u heldUpload) bool { return u.ticket == ticket }); at >= 0 {
		held = h.held[at]
		h.held = slices.Delete(h.held, at, at+1)
	}
	return held
}
