// Package static embeds the stylesheet and the scripts. They are served under
// a hash of them all, so browsers may keep them for good.
package static

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"path"
	"sync"
)

//go:embed *.css *.js *.svg vendor/LICENSE*
var sources embed.FS

// ECharts takes seconds to compress well, so `make generate` does it.
var (
	//go:embed vendor/echarts.js.gz
	echartsGzipped []byte
	//go:embed vendor/echarts.js.br
	echartsBrotli []byte
)

// File is one asset, ready to send.
type File struct {
	ContentType string
	Gzipped     []byte
	// Brotli is nil for a file so small that gzip does about as well.
	Brotli []byte
}

var contentTypes = map[string]string{
	".css": "text/css; charset=utf-8",
	".js":  "text/javascript; charset=utf-8",
	".svg": "image/svg+xml",
	".txt": "text/plain; charset=utf-8",
}

// load hashes all the files and compresses the small ones, in a few milliseconds.
var load = sync.OnceValues(func() (map[string]File, string) {
	files := map[string]File{
		"vendor/echarts.js": {ContentType: contentTypes[".js"], Gzipped: echartsGzipped, Brotli: echartsBrotli},
	}
	hash := sha256.New()
	hash.Write(echartsBrotli)
	// Neither embedded files nor a bytes.Buffer can fail.
	_ = fs.WalkDir(sources, ".", func(name string, entry fs.DirEntry, _ error) error {
		if entry.IsDir() {
			return nil
		}
		data, _ := sources.ReadFile(name)
		hash.Write(data)
		var gzipped bytes.Buffer
		compressor := gzip.NewWriter(&gzipped)
		_, _ = compressor.Write(data)
		_ = compressor.Close()
		files[name] = File{ContentType: contentTypes[path.Ext(name)], Gzipped: gzipped.Bytes()}
		return nil
	})
	return files, hex.EncodeToString(hash.Sum(nil)[:6])
})

// Version changes whenever any file does.
func Version() string {
	_, version := load()
	return version
}

// Find gives a file by its path.
func Find(name string) (File, bool) {
	files, _ := load()
	file, ok := files[name]
	return file, ok
}
