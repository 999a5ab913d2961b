package archive

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"

	"github.com/curvehouse/curvehouse/ingest/archive/archivetest"
)

func TestDirectory(t *testing.T) { runSuite(t, filepath.Join(t.TempDir(), "not", "made", "yet"), 8) }

func TestFakeS3(t *testing.T) { runS3Suite(t, archivetest.FakeS3(t), 8) }

// SeaweedFS holds each loser of a race for seconds, so its race is small.
func TestSeaweedFS(t *testing.T) { runS3Suite(t, archivetest.SeaweedFS(t), 2) }

func runS3Suite(t *testing.T, endpoint archivetest.Endpoint, racers int) {
	endpoint.Setenv(t)
	runSuite(t, endpoint.Location, racers)
}

// runSuite gives each test an archive of its own below the location.
func runSuite(t *testing.T, location string, racers int) {
	for name, test := range map[string]func(*testing.T, Archive){
		"write once": testWriteOnce, "missing": testMissing,
		"list": testList, "long list": testLongList, "bad keys": testBadKeys, "cancelled": testCancelled,
		"blobs": testBlobs, "format": testFormat,
		"racing writers": func(t *testing.T, a Archive) { testRacingWriters(t, a, racers) },
	} {
		t.Run(name, func(t *testing.T) { test(t, mustOpen(t, location+"/"+name)) })
	}
}

func mustOpen(t *testing.T, location string) Archive {
	t.Helper()
	a, err := Open(t.Context(), location)
	wantError(t, err, nil)
	return a
}

func create(t *testing.T, a Archive, key, content string) error {
	return a.Create(t.Context(), key, strings.NewReader(content))
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got error %v, want %v", got, want)
	}
}

func wantContent(t *testing.T, a Archive, key, want string) {
	t.Helper()
	got, err := Read(t.Context(), a, key)
	if err != nil || string(got) != want {
		t.Fatalf("%s holds %.40q (%v), want %.40q", key, got, err, want)
	}
}

func wantKeys(t *testing.T, a Archive, prefix, after string, want ...string) {
	t.Helper()
	got, err := a.List(t.Context(), prefix, after)
	wantError(t, err, nil)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("List(%q, %q) (-want +got):\n%s", prefix, after, diff)
	}
}

func testWriteOnce(t *testing.T, a Archive) {
	wantError(t, create(t, a, "runs/1/run.json", "first"), nil)
	wantError(t, create(t, a, "runs/1/run.json", "second"), fs.ErrExist)
	wantError(t, create(t, a, "runs/1/run.json", "first"), fs.ErrExist)
	wantContent(t, a, "runs/1/run.json", "first")
	wantError(t, create(t, a, "empty", ""), nil)
	wantContent(t, a, "empty", "")
}

func testRacingWriters(t *testing.T, a Archive, racers int) {
	results := make([]error, racers)
	var writers sync.WaitGroup
	for i := range results {
		writers.Go(func() { results[i] = create(t, a, "journal/1", strconv.Itoa(i)) })
	}
	writers.Wait()
	winners := 0
	for i, err := range results {
		if err != nil {
			wantError(t, err, fs.ErrExist)
			continue
		}
		winners++
		wantContent(t, a, "journal/1", strconv.Itoa(i))
	}
	if winners != 1 {
		t.Errorf("%d writers won", winners)
	}
}

func testMissing(t *testing.T, a Archive) {
	wantKeys(t, a, "", "")
	wantError(t, a.Delete(t.Context(), "a/b"), nil)
	wantError(t, create(t, a, "a/b", "x"), nil)
	wantError(t, a.Delete(t.Context(), "a/b"), nil)
	_, err := Read(t.Context(), a, "a/b")
	wantError(t, err, fs.ErrNotExist)
	wantKeys(t, a, "", "")
	wantError(t, create(t, a, "a/b", "again"), nil)
}

func testList(t *testing.T, a Archive) {
	all := []string{"format.json", "journal/001", "journal/002", "journal/010", "runs/1/a", "runs/1/b", "runs/10/a", "runs/2/a"}
	for i := range all {
		wantError(t, create(t, a, all[len(all)-1-i], "x"), nil)
	}
	wantKeys(t, a, "", "", all...)
	wantKeys(t, a, "journal/", "", all[1:4]...)
	wantKeys(t, a, "journal/", "a", all[1:4]...)
	wantKeys(t, a, "journal/", "journal/001", all[2:4]...)
	wantKeys(t, a, "journal/", "journal/005", all[3])
	wantKeys(t, a, "journal/", "journal/010")
	wantKeys(t, a, "journal/00", "", all[1:3]...)
	wantKeys(t, a, "runs/1", "", all[4:7]...)
	wantKeys(t, a, "runs/", "runs/1/a", all[5:]...)
	wantKeys(t, a, "nothing/", "")
}

// testLongList passes the 1,000 keys of one S3 page.
func testLongList(t *testing.T, a Archive) {
	keys := make([]string, 1030)
	var writers errgroup.Group
	writers.SetLimit(16)
	for i := range keys {
		keys[i] = fmt.Sprintf("journal/%06d", i)
		writers.Go(func() error { return create(t, a, keys[i], "") })
	}
	wantError(t, writers.Wait(), nil)
	wantKeys(t, a, "journal/", "", keys...)
	wantKeys(t, a, "journal/", keys[9], keys[10:]...)
}

func testBadKeys(t *testing.T, a Archive) {
	for _, key := range []string{"", ".", "../out", "a/../../out", "/root", "a//b", "a/", `a\b`, ".tmp/x", "a\x00"} {
		wantError(t, create(t, a, key, "x"), errBadKey)
		wantError(t, a.Delete(t.Context(), key), errBadKey)
		_, err := a.Open(t.Context(), key)
		wantError(t, err, errBadKey)
	}
	_, err := a.List(t.Context(), "../", "")
	wantError(t, err, errBadKey)
}

func testCancelled(t *testing.T, a Archive) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantError(t, a.Create(ctx, "key", strings.NewReader("x")), context.Canceled)
	wantKeys(t, a, "", "")
}

func testBlobs(t *testing.T, a Archive) {
	const abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	for range 2 {
		if sha, err := PutBlob(t.Context(), a, []byte("abc")); err != nil || sha != abc {
			t.Fatalf("PutBlob = %s, %v", sha, err)
		}
	}
	wantKeys(t, a, "", "", "blobs/ba/"+abc)
	if data, err := GetBlob(t.Context(), a, abc); err != nil || string(data) != "abc" {
		t.Fatalf("GetBlob = %q, %v", data, err)
	}

	wantError(t, DeleteBlob(t.Context(), a, abc), nil)
	_, err := GetBlob(t.Context(), a, abc)
	wantError(t, err, fs.ErrNotExist)

	wantError(t, create(t, a, BlobKey(abc), "abd"), nil)
	_, err = GetBlob(t.Context(), a, abc)
	wantError(t, err, ErrCorrupt)
	_, err = GetBlob(t.Context(), a, "../../format.json")
	wantError(t, err, errBadKey)
}

func testFormat(t *testing.T, a Archive) {
	wantError(t, CheckFormat(t.Context(), a, false), nil)
	wantKeys(t, a, "", "")
	for range 2 {
		wantError(t, CheckFormat(t.Context(), a, true), nil)
		wantContent(t, a, "format.json", "{\"format\": 1}\n")
	}
	for content, want := range map[string]error{`{"format": 2}`: ErrNewer, `{}`: ErrCorrupt, `{"form`: ErrCorrupt} {
		wantError(t, a.Delete(t.Context(), "format.json"), nil)
		wantError(t, create(t, a, "format.json", content), nil)
		wantError(t, CheckFormat(t.Context(), a, true), want)
		wantContent(t, a, "format.json", content)
	}
}

func TestOpenRefusesBadLocations(t *testing.T) {
	archivetest.FakeS3(t).Setenv(t)
	for _, location := range []string{"", "s3://", "s3:///prefix", "gs://bucket", "archive_test.go"} {
		if _, err := Open(t.Context(), location); err == nil {
			t.Errorf("Open(%q) succeeded", location)
		}
	}
}
