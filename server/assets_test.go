package server_test

import (
	"bytes"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/curvehouse/curvehouse/static"
)

func TestAssetsComeInTheBestEncodingThatTheClientTakes(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path := "/static/" + static.Version() + "/vendor/echarts.js"
	file, _ := static.Find("vendor/echarts.js")
	bodies := map[string][]byte{"br": file.Brotli, "gzip": file.Gzipped, "": must(os.ReadFile("../static/vendor/echarts.js"))}
	for accepted, encoding := range map[string]string{
		"gzip, deflate, br, zstd": "br",
		"br;q=0.5":                "br",
		"gzip, deflate":           "gzip",
		"br;q=0, gzip":            "gzip",
		"identity":                "",
	} {
		got := s.get(path, "Accept-Encoding", accepted).is(http.StatusOK)
		header := got.Header()
		same(t, accepted+": encoding", header.Get("Content-Encoding"), encoding)
		same(t, accepted+": body", bytes.Equal(got.Body.Bytes(), bodies[encoding]), true)
		same(t, accepted+": type", header.Get("Content-Type"), "text/javascript; charset=utf-8")
		same(t, accepted+": caching", header.Get("Cache-Control"), "public, max-age=31536000, immutable")
		same(t, accepted+": varies", strings.Contains(header.Get("Vary"), "Accept-Encoding"), true)
		s.get(path, "Accept-Encoding", accepted, "If-None-Match", header.Get("ETag")).is(http.StatusNotModified)
	}

	small := s.get("/static/"+static.Version()+"/app.css", "Accept-Encoding", "br, gzip").is(http.StatusOK)
	same(t, "a small file's encoding", small.Header().Get("Content-Encoding"), "gzip")
	stale := s.get("/static/another/vendor/echarts.js", "Accept-Encoding", "br").is(http.StatusOK)
	same(t, "another version's caching", stale.Header().Get("Cache-Control"), "no-cache")
	s.get(path + ".br").is(http.StatusNotFound)
}
