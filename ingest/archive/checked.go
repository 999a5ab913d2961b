package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
)

var errBadKey = errors.New("a key is a relative path, and none of its parts starts with a dot")

// checkKey refuses keys that would leave the root, or that one backend could
// hold and the other not. Names with a leading dot are a backend's own.
func checkKey(key string) error {
	if !fs.ValidPath(key) || strings.Contains("/"+key, "/.") || strings.ContainsAny(key, "\\\x00") {
		return errBadKey
	}
	return nil
}

// checked puts the same rules and the same error wording before each backend.
type checked struct {
	backend  Archive
	location string
}

func (c checked) do(ctx context.Context, action, key string, refusal error, work func() error) error {
	err := errors.Join(ctx.Err(), refusal)
	if err == nil {
		err = work()
	}
	if err != nil {
		return fmt.Errorf("archive %s: %s %q: %w", c.location, action, key, err)
	}
	return nil
}

func (c checked) Create(ctx context.Context, key string, body io.ReadSeeker) error {
	return c.do(ctx, "create", key, checkKey(key), func() error { return c.backend.Create(ctx, key, body) })
}

func (c checked) Open(ctx context.Context, key string) (body io.ReadCloser, err error) {
	err = c.do(ctx, "open", key, checkKey(key), func() (err error) {
		body, err = c.backend.Open(ctx, key)
		return err
	})
	return body, err
}

func (c checked) List(ctx context.Context, prefix, after string) (keys []string, err error) {
	// A prefix is good if some key can start with it.
	err = c.do(ctx, "list", prefix, checkKey(prefix+"x"), func() (err error) {
		keys, err = c.backend.List(ctx, prefix, after)
		return err
	})
	return keys, err
}

func (c checked) Delete(ctx context.Context, key string) error {
	return c.do(ctx, "delete", key, checkKey(key), func() error { return c.backend.Delete(ctx, key) })
}
