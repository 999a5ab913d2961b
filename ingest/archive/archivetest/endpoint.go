// Package archivetest starts S3 servers on loopback for tests.
package archivetest

import (
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

const (
	bucket    = "curvehouse"
	location  = "s3://" + bucket + "/archive"
	region    = "us-east-1"
	accessKey = "dummy"
	secretKey = "dummysecret"
)

// Endpoint is a running S3 server with an empty bucket.
type Endpoint struct {
	URL string
	// Location is an s3:// location in that bucket.
	Location string
}

// Env gives the NAME=value settings that point the AWS SDK at this server
// and nowhere else, whatever the machine's own settings are.
func (e Endpoint) Env() []string {
	return []string{
		"AWS_ENDPOINT_URL=" + e.URL,
		"AWS_ENDPOINT_URL_S3=" + e.URL,
		"AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=false",
		"AWS_ACCESS_KEY_ID=" + accessKey,
		"AWS_SECRET_ACCESS_KEY=" + secretKey,
		"AWS_SESSION_TOKEN=",
		"AWS_PROFILE=",
		"AWS_REGION=" + region,
		"AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=" + os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

// Setenv applies Env to this process until the test ends.
func (e Endpoint) Setenv(t testing.TB) {
	t.Helper()
	for _, setting := range e.Env() {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
}

// FakeS3 starts an S3 server in memory, until the test ends.
func FakeS3(t testing.TB) Endpoint {
	t.Helper()
	backend := s3mem.New()
	if err := backend.CreateBucket(bucket); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(gofakes3.New(backend).Server())
	t.Cleanup(server.Close)
	return Endpoint{URL: server.URL, Location: location}
}
