// Precompress writes each file's brotli and gzip forms beside it. Both libraries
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
	for _, name := range os.Args[1:] {
		if err := precompress(name); err != nil {
			log.Fatal(err)
		}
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
