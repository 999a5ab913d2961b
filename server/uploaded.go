package server

import (
	"cmp"
	"crypto/sha256"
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
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/ingest"
	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/internal/spool"
	"github.com/curvehouse/curvehouse/server/internal/lists"
	"github.com/curvehouse/curvehouse/store/result"
)

// MaxUploadBytes bounds all the files of one import together, but for its traces, logs and telemetry.
const MaxUploadBytes = 256 << 20

// upload is an import's files and its other fields.
type upload struct {
	uploadedFiles
	values url.Values
	// counted is the size of all but its evidence.
	counted int64
}

// uploadedFiles holds the files of each request in a spool, as any of them may be large.
type uploadedFiles struct {
	results  []artifact.File
	evidence []artifact.Stream
	spools   []*spool.Spool
}

func (f uploadedFiles) names() []string {
	return slices.Concat(
		lists.Map(f.results, func(file artifact.File) string { return file.Name }),
		lists.Map(f.evidence, func(stream artifact.Stream) string { return stream.Name }),
	)
}

func (f uploadedFiles) discard() {
	for _, each := range f.spools {
		each.Discard()
	}
}

func (f *uploadedFiles) remove(name string) {
	f.results = slices.DeleteFunc(f.results, func(file artifact.File) bool { return file.Name == name })
	f.evidence = slices.DeleteFunc(f.evidence, func(stream artifact.Stream) bool { return stream.Name == name })
}

// add takes over a later choice of files. If one has the name of an earlier file and other bytes, they all get a folder of their own.
func (f *uploadedFiles) add(more uploadedFiles) error {
	held, added := f.contents(), more.contents()
	var resultBytes, evidenceBytes int64
	for _, file := range slices.Concat(f.results, more.results) {
		resultBytes += file.Content.Size()
	}
	for _, stream := range slices.Concat(f.evidence, more.evidence) {
		evidenceBytes += stream.Data.Size()
	}
	if resultBytes > MaxUploadBytes || evidenceBytes > artifact.MaxEvidenceBytes || len(held)+len(added) > artifact.MaxMembers {
		more.discard()
		return errUploadTooLarge
	}
	clashes := func(folder string) bool {
		for name, data := range added {
			if old := held[folder+name]; old != nil && digest(old) != digest(data) {
				return true
			}
		}
		return false
	}
	folder := ""
	for n := 2; clashes(folder); n++ {
		folder = fmt.Sprintf("choice %d/", n)
	}
	for _, file := range more.results {
		if file.Name = folder + file.Name; held[file.Name] == nil {
			f.results = append(f.results, file)
		}
	}
	for _, stream := range more.evidence {
		if stream.Name = folder + stream.Name; held[stream.Name] == nil {
			f.evidence = append(f.evidence, stream)
		}
	}
	f.spools = append(f.spools, more.spools...)
	return nil
}

func (f uploadedFiles) contents() map[string]*io.SectionReader {
	contents := map[string]*io.SectionReader{}
	for _, file := range f.results {
		contents[file.Name] = file.Content
	}
	for _, stream := range f.evidence {
		contents[stream.Name] = stream.Data
	}
	return contents
}

func digest(data *io.SectionReader) string {
	hash := sha256.New()
	_, _ = io.Copy(hash, spool.Again(data)) // the import meets any error again
	return string(hash.Sum(nil))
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
		var value strings.Builder
		err := u.copyCounted(&value, part)
		u.values.Add(params["name"], strings.TrimSpace(value.String()))
		return err
	}
	if name == "" || strings.Contains(name, "/") && !artifact.WantedPath(name) && !artifact.IsEvidencePath(name) {
		return nil
	}
	return u.addFile(name, part)
}

func (u *upload) copyCounted(to io.Writer, from io.Reader) error {
	size, err := io.Copy(to, io.LimitReader(from, MaxUploadBytes+1-u.counted))
	if u.counted += size; u.counted > MaxUploadBytes {
		return errUploadTooLarge
	}
	return err
}

func (u *upload) addFile(name string, from io.Reader) error {
	if u.spools == nil {
		u.spools = append(u.spools, new(spool.Spool))
	}
	if artifact.IsEvidencePath(name) {
		data, err := u.spools[0].Copy(from)
		u.evidence = append(u.evidence, artifact.Stream{Name: name, Data: data})
		return err
	}
	content, err := u.spools[0].Add(func(to io.Writer) error { return u.copyCounted(to, from) })
	u.results = append(u.results, artifact.File{Artifact: result.Artifact{Name: name}, Content: content})
	return err
}
