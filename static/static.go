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

//go:embed *.css *.js *.svg vendor/echarts.js vendor/LICENSE*
var embedded embed.FS

// File is one asset, ready to send.
type File struct {
	ContentType string
	Gzipped     []byte
}

var contentTypes = map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml", ".txt": "text/plain; charset=utf-8"}

// load hashes the files at once, and compresses each when it is first asked for.
var load = sync.OnceValues(func() (map[string]func() File, string) {
	files, hash := map[string]func() File{}, sha256.New()
	// Neither embedded files nor a bytes.Buffer can fail.
	_ = fs.WalkDir(embedded, ".", func(name string, entry fs.DirEntry, _ error) error {
		if entry.IsDir() {
			return nil
		}
		data, _ := embedded.ReadFile(name)
		hash.Write(data)
		files[name] = sync.OnceValue(func() File {
			var out bytes.Buffer
			compressor := gzip.NewWriter(&out)
			_, _ = compressor.Write(data)
			_ = compressor.Close()
			return File{contentTypes[path.Ext(name)], out.Bytes()}
		})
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
	if file := files[name]; file != nil {
		return file(), true
	}
	return File{}, false
}
