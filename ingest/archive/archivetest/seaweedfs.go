package archivetest

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

const (
	startTimeout = 90 * time.Second
	identities   = `{"identities":[{"name":"test","actions":["Admin","Read","Write","List"],` +
		`"credentials":[{"accessKey":"` + accessKey + `","secretKey":"` + secretKey + `"}]}]}`
)

// SeaweedFS starts the weed on PATH, until the test ends. Without one the
// test is skipped, or fails if CI is set. The first write may wait some 15
// seconds for the new cluster to settle, so share one server between cases.
func SeaweedFS(t testing.TB) Endpoint {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out SeaweedFS")
	}
	weed, err := exec.LookPath("weed")
	if err != nil {
		if os.Getenv("CI") != "" {
			t.Fatalf("CI needs SeaweedFS: %v", err)
		}
		t.Skip("SeaweedFS is not on PATH; make test installs it")
	}
	// Another test can take a port between our choosing it and weed's listening on it.
	for range 3 {
		var endpoint Endpoint
		endpoint, err = start(t, weed)
		if err == nil {
			return endpoint
		}
	}
	t.Fatalf("SeaweedFS did not start: %v", err)
	return Endpoint{}
}

func start(t testing.TB, weed string) (Endpoint, error) {
	t.Helper()
	dir := t.TempDir()
	config := filepath.Join(dir, "s3.json")
	if err := os.WriteFile(config, []byte(identities), 0o600); err != nil {
		t.Fatal(err)
	}
	log, err := os.Create(filepath.Join(dir, "weed.log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()

	args := []string{
		"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=64",
		"-volume.max=50", "-volume.preStopSeconds=0",
		"-s3", "-s3.port.iceberg=0", "-s3.config=" + config,
	}
	services := []string{"s3", "master", "volume", "filer"}
	ports := freePorts(t, 2*len(services))
	for i, service := range services {
		args = append(args, fmt.Sprintf("-%s.port=%d", service, ports[2*i]), fmt.Sprintf("-%s.port.grpc=%d", service, ports[2*i+1]))
	}
	server := exec.Command(weed, args...)
	server.Dir, server.Stdout, server.Stderr = dir, log, log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	starting, stopWaiting := context.WithTimeout(t.Context(), startTimeout)
	exited := make(chan struct{})
	go func() {
		_ = server.Wait() // it ends only by failing or by being killed
		stopWaiting()
		close(exited)
	}()
	t.Cleanup(func() {
		_ = server.Process.Kill() // a polite stop takes 30 seconds
		<-exited
		removeSockets(ports)
	})

	endpoint := Endpoint{URL: fmt.Sprintf("http://127.0.0.1:%d", ports[0]), Location: location}
	if err := awaitBucket(starting, endpoint.URL); err != nil {
		output, _ := os.ReadFile(log.Name())
		return endpoint, fmt.Errorf("%w\n%s", err, output)
	}
	return endpoint, nil
}

// removeSockets deletes the Unix sockets that a killed weed leaves, one for each port.
func removeSockets(ports []int) {
	for _, port := range ports {
		sockets, _ := filepath.Glob(fmt.Sprintf("/tmp/seaweedfs-*-%d.sock", port))
		for _, socket := range sockets {
			_ = os.Remove(socket)
		}
	}
}

// freePorts holds each port until all are chosen, so that they differ.
func freePorts(t testing.TB, n int) []int {
	t.Helper()
	ports := make([]int, n)
	for i := range ports {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports
}

// awaitBucket makes the bucket, and waits until it takes a write.
func awaitBucket(ctx context.Context, url string) error {
	client := s3.New(s3.Options{
		BaseEndpoint: &url, UsePathStyle: true, Region: region, Retryer: aws.NopRetryer{},
		Credentials: credentials.NewStaticCredentialsProvider(accessKey, secretKey, ""),
	})
	name := aws.String(bucket)
	probe := aws.String("probe")
	for {
		// The write below tells whether this try or an earlier one made it.
		_, _ = client.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: name})
		_, err := client.PutObject(ctx, &s3.PutObjectInput{Bucket: name, Key: probe, Body: strings.NewReader("ready")})
		if err == nil {
			_, err = client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: name, Key: probe})
		}
		if err == nil || ctx.Err() != nil {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}
