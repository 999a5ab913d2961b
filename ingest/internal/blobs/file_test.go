package blobs

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/internal/encode"
	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

// bucket serves one object, and breaks off its first download.
type bucket struct {
	archive.Archive
	content string
	opened  int
}

func (b *bucket) Open(context.Context, string) (io.ReadCloser, error) {
	b.opened++
	if b.opened == 1 {
		return io.NopCloser(io.MultiReader(strings.NewReader(b.content[:2]), iotest.ErrReader(io.ErrUnexpectedEOF))), nil
	}
	return io.NopCloser(strings.NewReader(b.content)), nil
}

func TestAStreamedBlobIsReadAgainIfItBreaksOffButNotIfItIsCorrupt(t *testing.T) {
	sha := encode.Hash([]byte("whole"))
	rt.OK(t, Check(t.Context(), &bucket{content: "whole"}, sha))
	file, err := Open(t.Context(), &bucket{content: "whole"}, sha)
	rt.OK(t, err)
	defer file.Close()
	content, err := io.ReadAll(file)
	rt.OK(t, err)
	rt.Same(t, "whole", string(content))

	corrupt := &bucket{content: "other"}
	_, err = Open(t.Context(), corrupt, sha)
	rt.Same(t, true, errors.Is(err, archive.ErrCorrupt))
	rt.Same(t, 2, corrupt.opened)
}
