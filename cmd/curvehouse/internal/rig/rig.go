// Package rig starts the real binary and a real browser, for the browser tests
// and the benchmarks. Both talk to loopback only.
package rig

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/chromedp/chromedp"
)

// AdminToken is the dummy token of every server started here.
const AdminToken = "dummy-admin-token"

// Build compiles the binary into a folder.
func Build(dir string) (binary string, err error) {
	binary = filepath.Join(dir, "curvehouse")
	build := exec.Command("go", "build", "-o", binary, "github.com/curvehouse/curvehouse/cmd/curvehouse")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return binary, nil
}

// Server is a running process that has printed its address.
type Server struct {
	URL string
	cmd *exec.Cmd
}

// Serve runs a program until its first line, which ends in its URL. The
// process inherits nothing that could point it at a real service.
func Serve(binary string, env []string, args ...string) (*Server, error) {
	cmd := exec.Command(binary, args...)
	cmd.Env = append([]string{
		"CURVEHOUSE_ADMIN_TOKEN=" + AdminToken,
		"CURVEHOUSE_ADDR=127.0.0.1:0",
		"CURVEHOUSE_SYNC=0",
		"CURVEHOUSE_LOG_LEVEL=warn",
		"TMPDIR=" + os.TempDir(),
	}, env...)
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		return nil, errors.Join(errors.New("the server did not start"), cmd.Wait())
	}
	go func() { _, _ = io.Copy(io.Discard, out) }()
	return &Server{URL: strings.TrimSpace(line[strings.LastIndex(line, " ")+1:]), cmd: cmd}, nil
}

// PID is the process's ID.
func (s *Server) PID() int { return s.cmd.Process.Pid }

// Stop ends the process as an operator would.
func (s *Server) Stop() error {
	return errors.Join(s.cmd.Process.Signal(syscall.SIGTERM), s.cmd.Wait())
}

// Chromium finds the browser: the one that CHROMIUM names, else one on PATH.
func Chromium() (string, error) {
	for _, name := range []string{os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("no Chromium is on PATH: install it, or name it in CHROMIUM")
}

// Browser starts a headless Chromium with an empty profile.
func Browser(ctx context.Context) (_ context.Context, stop func(), err error) {
	path, err := Chromium()
	if err != nil {
		return nil, nil, err
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1440, 900),
		chromedp.WSURLReadTimeout(time.Minute), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // it will not start as root otherwise
	}
	ctx, release := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeBrowser := chromedp.NewContext(ctx)
	stop = func() {
		closeBrowser()
		release()
	}
	if err := chromedp.Do(ctx, chromedp.Navigate("about:blank")); err != nil {
		stop()
		return nil, nil, err
	}
	return ctx, stop, nil
}
