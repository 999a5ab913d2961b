package archive

import (
	"context"
	"fmt"
	"strings"
)

// Open gives the archive at a directory path or at s3://bucket/prefix. It
// writes nothing: a directory is made by the first Create. S3 is set up by the
// AWS SDK's own environment, where AWS_ENDPOINT_URL implies path-style.
func Open(ctx context.Context, location string) (Archive, error) {
	if path, ok := strings.CutPrefix(location, "s3://"); ok {
		return openBucket(ctx, path, stallTimeout)
	}
	if location == "" || strings.Contains(location, "://") {
		return nil, fmt.Errorf("archive %q: give a directory or s3://bucket/prefix", location)
	}
	return openDirectory(location)
}

// IsBucket reports whether an archive is one that Open gave for S3.
func IsBucket(a Archive) bool {
	opened, _ := a.(checked)
	_, isBucket := opened.backend.(*bucket)
	return isBucket
}
