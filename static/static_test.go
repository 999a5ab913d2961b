package static_test

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/andybalholm/brotli"

	"github.com/curvehouse/curvehouse/static"
)

func TestEveryScriptUnpacksToItsSource(t *testing.T) {
	own, _ := filepath.Glob("*.js")
	vendored, _ := filepath.Glob("vendor/*.js")
	if len(own) == 0 || len(vendored) == 0 {
		t.Fatalf("found only %v and %v", own, vendored)
	}
	for _, name := range append(own, vendored...) {
		want, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		file, _ := static.Find(name)
		gzipReader, err := gzip.NewReader(bytes.NewReader(file.Gzipped))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		readers := map[string]io.Reader{"gzip": gzipReader}
		if filepath.Dir(name) == "vendor" {
			readers["brotli"] = brotli.NewReader(bytes.NewReader(file.Brotli))
		}
		for encoding, reader := range readers {
			if got, err := io.ReadAll(reader); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s in %s is not its source (%v); run make generate", name, encoding, err)
			}
		}
	}
}
