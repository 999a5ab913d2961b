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
	"strings"
	"sync"
)

// ECharts takes seconds to compress well, so `make generate` does it.
//
//go:embed *.css *.js *.svg vendor/LICENSE* vendor/*.js.gz vendor/*.js.br
var embedded embed.FS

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
	files := map[string]File{}
	hash := sha256.New()
	// Neither embedded files nor a bytes.Buffer can fail.
	_ = fs.WalkDir(embedded, ".", func(name string, entry fs.DirEntry, _ error) error {
		if entry.IsDir() || path.Ext(name) == ".gz" {
			return nil
		}
		data, _ := embedded.ReadFile(name)
		hash.Write(data)
		name, isPrecompressed := strings.CutSuffix(name, ".br")
		file := File{ContentType: contentTypes[path.Ext(name)]}
		if isPrecompressed {
			file.Brotli = data
			file.Gzipped, _ = embedded.ReadFile(name + ".gz")
		} else {
			file.Gzipped = gzipped(data)
		}
		files[name] = file
		return nil
	})
	return files, hex.EncodeToString(hash.Sum(nil)[:6])
})

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	compressor := gzip.NewWriter(&out)
	_, _ = compressor.Write(data)
	_ = compressor.Close()
	return out.Bytes()
}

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
