package evidence

import (
	"context"
	"errors"

	"github.com/curvehouse/curvehouse/ingest/archive"
	"github.com/curvehouse/curvehouse/ingest/internal/blobs"
	"github.com/curvehouse/curvehouse/internal/spool"
	"github.com/curvehouse/curvehouse/store/budget"
)

// openBlob waits for a bucket out of turn, so that a slow one holds up no other page.
func (r *Reader) openBlob(ctx context.Context, sha string) (file *blobs.File, err error) {
	if !archive.IsBucket(r.Archive) {
		return blobs.Open(ctx, r.Archive, sha)
	}
	err = budget.Idle(ctx, func(ctx context.Context) (err error) {
		file, err = blobs.Open(ctx, r.Archive, sha)
		return err
	})
	if err != nil && file != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, err
}

// loadBlob counts each byte as so many of memory, for what will be made of it.
func (r *Reader) loadBlob(ctx context.Context, sha string, growth int64) ([]byte, error) {
	file, err := r.openBlob(ctx, sha)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := budget.Spend(ctx, growth*file.Size()); err != nil {
		return nil, err
	}
	return spool.Load(file.SectionReader)
}
