package archive

import (
	"context"
	"net"
	"net/http"
	"time"

	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
)

// stallTimeout is how long S3 may make no progress. A transfer that keeps
// moving has no deadline, so an object's size does not matter.
const stallTimeout = 30 * time.Second

func newHTTPClient(stall time.Duration) *awshttp.BuildableClient {
	dialer := net.Dialer{Timeout: stall}
	return awshttp.NewBuildableClient().WithTransportOptions(func(transport *http.Transport) {
		transport.MaxIdleConnsPerHost = 32
		transport.IdleConnTimeout = stall / 2
		// One request at a time on a connection makes its silence that request's.
		transport.ForceAttemptHTTP2 = false
		transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return stallConn{Conn: conn, stall: stall}, nil
		}
	})
}

// stallConn fails when nothing moves in either direction for a while. Writing
// also extends the read that net/http keeps waiting for the answer.
type stallConn struct {
	net.Conn
	stall time.Duration
}

func (c stallConn) Read(p []byte) (int, error)  { return c.within(c.Conn.Read, p) }
func (c stallConn) Write(p []byte) (int, error) { return c.within(c.Conn.Write, p) }

func (c stallConn) within(transfer func([]byte) (int, error), p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.stall)); err != nil {
		return 0, err
	}
	return transfer(p)
}
