// Precompress writes a file's brotli and gzip forms beside it. Both libraries
// are pinned, so every machine writes the same bytes.
package main

import (
	"bytes"
	"errors"
	"io"
	"log"
	"os"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: precompress FILE")
	}
	if err := precompress(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func precompress(name string) error {
	plain, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	var brotlied, gzipped bytes.Buffer
	gzipWriter, err := gzip.NewWriterLevel(&gzipped, gzip.BestCompression)
	if err != nil {
		return err
	}
	for _, compressor := range []io.WriteCloser{brotli.NewWriterLevel(&brotlied, brotli.BestCompression), gzipWriter} {
		_, err := compressor.Write(plain)
		if err := errors.Join(err, compressor.Close()); err != nil {
			return err
		}
	}
	return errors.Join(os.WriteFile(name+".br", brotlied.Bytes(), 0o644), os.WriteFile(name+".gz", gzipped.Bytes(), 0o644))
}
