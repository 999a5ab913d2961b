package github

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	gh "github.com/google/go-github/v93/github"

	"github.com/curvehouse/curvehouse/store/result"
)

// Artifact is an upload as GitHub lists it, with no SHA256 and no attempt.
type Artifact struct {
	result.Artifact
	// Digest is GitHub's SHA-256 in hex, and empty for old uploads.
	Digest string
}

// Artifacts lists the uploads of all attempts of a run, expired ones included.
func (c *Client) Artifacts(ctx context.Context, repo string, runID int64) ([]Artifact, error) {
	readPage := func(ctx context.Context, owner, name string, page gh.ListOptions) ([]*gh.Artifact, *gh.Response, error) {
		artifacts, response, err := c.api.Actions.ListWorkflowRunArtifacts(ctx, owner, name, runID, &page)
		return artifacts.GetArtifacts(), response, err
	}
	artifacts, err := list(ctx, c, repo, readPage)
	return distinct(artifacts, convertArtifact), wrap(err, "list the artifacts of run %d", runID)
}

func convertArtifact(artifact *gh.Artifact) Artifact {
	converted := Artifact{Artifact: result.Artifact{
		ID:        artifact.GetID(),
		Name:      artifact.GetName(),
		Size:      artifact.GetSizeInBytes(),
		CreatedAt: artifact.GetCreatedAt().UTC(),
		Expired:   artifact.GetExpired(),
	}}
	if digest, ok := strings.CutPrefix(strings.ToLower(artifact.GetDigest()), "sha256:"); ok {
		converted.Digest = digest
	}
	return converted
}

// Download fetches an artifact's bytes, which are usually a ZIP, and checks
// them. More than limit bytes give ErrTooLarge.
func (c *Client) Download(ctx context.Context, repo string, artifact Artifact, limit int64) ([]byte, error) {
	var data bytes.Buffer
	_, err := c.downloadArtifact(ctx, repo, artifact, limit, func(announced int64) (io.Writer, error) {
		data.Reset()
		data.Grow(int(announced))
		return &data, nil
	})
	if err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}

// DownloadTo is Download into a file, for an artifact that may not fit in memory. It gives the SHA-256 in hex.
func (c *Client) DownloadTo(ctx context.Context, repo string, artifact Artifact, limit int64, file *os.File) (string, error) {
	return c.downloadArtifact(ctx, repo, artifact, limit, func(int64) (io.Writer, error) {
		return io.NewOffsetWriter(file, 0), file.Truncate(0)
	})
}

// downloadArtifact calls start for an empty place to write to, again at each try.
func (c *Client) downloadArtifact(
	ctx context.Context, repo string, artifact Artifact, limit int64, start func(announced int64) (io.Writer, error),
) (sha string, err error) {
	switch {
	case artifact.Expired:
		err = ErrExpired
	case artifact.Size > limit:
		err = tooLarge(limit)
	default:
		endpoint := fmt.Sprintf("actions/artifacts/%d/zip", artifact.ID)
		err = c.download(ctx, repo, endpoint, func(response *http.Response, body io.Reader) error {
			if response.ContentLength > limit {
				return tooLarge(limit)
			}
			to, err := start(max(response.ContentLength, 0))
			if err != nil {
				return err
			}
			hash := sha256.New()
			size, err := copyAtMost(io.MultiWriter(to, hash), body, limit)
			if err != nil {
				return err
			}
			sha = hex.EncodeToString(hash.Sum(nil))
			return artifact.check(sha, size, response)
		})
	}
	return sha, wrap(err, "download artifact %s", artifact.Name)
}

func (a Artifact) check(sha string, size int64, response *http.Response) error {
	if a.Digest != "" {
		if sha != a.Digest {
			return errors.New("the bytes do not match GitHub's digest")
		}
		return nil
	}
	// Old uploads list their unzipped size, so it is consulted only where
	// HTTP itself could not notice a cut.
	unframed := response.ContentLength < 0 && len(response.TransferEncoding) == 0
	if unframed && size < a.Size {
		return fmt.Errorf("got %d of %d bytes", size, a.Size)
	}
	return nil
}

// JobLog fetches a job's log. Of one longer than limit bytes it keeps the
// end, where the error is.
func (c *Client) JobLog(ctx context.Context, repo string, jobID, limit int64) (log []byte, truncated bool, err error) {
	var end tail
	err = c.download(ctx, repo, fmt.Sprintf("actions/jobs/%d/logs", jobID), func(_ *http.Response, body io.Reader) error {
		end = tail{limit: max(limit, 0)}
		_, err := io.Copy(&end, body)
		return err
	})
	if err != nil {
		return nil, false, wrap(err, "download the log of job %d", jobID)
	}
	return end.bytes(), end.written > end.limit, nil
}

// tail is a writer that keeps the last limit bytes.
type tail struct {
	limit, written int64
	kept           []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.written += int64(len(p))
	t.kept = append(t.kept, p...)
	// Shifting only at twice the limit keeps the copying linear.
	if int64(len(t.kept))/2 > t.limit {
		t.kept = append(t.kept[:0], t.bytes()...)
	}
	return len(p), nil
}

func (t *tail) bytes() []byte { return t.kept[max(int64(len(t.kept))-t.limit, 0):] }
