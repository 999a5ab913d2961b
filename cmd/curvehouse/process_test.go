package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"
)

const asMain = "CURVEHOUSE_TEST_AS_MAIN"

// TestMain lets a test start this binary as the program itself.
func TestMain(m *testing.M) {
	if os.Getenv(asMain) != "" {
		go obeyFileLimits()
		main()
	}
	os.Exit(m.Run())
}

// obeyFileLimits takes file-size limits from stdin, and ends the process with its test.
func obeyFileLimits() {
	signal.Ignore(syscall.SIGXFSZ)
	for {
		var limit syscall.Rlimit
		var size uint64
		if _, err := fmt.Scan(&size); err != nil || syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit) != nil {
			os.Exit(3)
		}
		limit.Cur = min(size, limit.Max)
		fmt.Println("file limit", size, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit))
	}
}

// process is the program, running apart from the test.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdin          io.Writer
	stdout, stderr output
	ended          chan struct{}
}

func (w *world) start(args ...string) *process {
	w.t.Helper()
	self, err := os.Executable()
	must(w.t, err)
	p := &process{t: w.t, cmd: exec.Command(cmp.Or(w.binary, self), args...), ended: make(chan struct{})}
	p.cmd.Dir = w.t.TempDir()
	p.cmd.Stdout = &p.stdout
	p.cmd.Stderr = &p.stderr
	p.cmd.Env = []string{asMain + "=1", "TMPDIR=" + p.cmd.Dir, "GOCOVERDIR=" + p.cmd.Dir, "GORACE=atexit_sleep_ms=0 halt_on_error=1"}
	for name, value := range w.env {
		p.cmd.Env = append(p.cmd.Env, name+"="+value)
	}
	p.stdin, err = p.cmd.StdinPipe()
	must(w.t, err)
	must(w.t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // the exit code tells
		close(p.ended)
	}()
	w.t.Cleanup(func() {
		last := p.signal(syscall.SIGKILL)
		if w.t.Failed() && last.code != 0 {
			w.t.Logf("%q wrote: %.4000s", args, &p.stderr)
		}
	})
	return p
}

func (w *world) startServer(args ...string) (*process, site) {
	w.t.Helper()
	p := w.start(append([]string{"serve"}, args...)...)
	return p, awaitSite(w.t, &p.stdout, &p.stderr, p.ended)
}

func (p *process) wait() outcome {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.t.Fatalf("%q did not end: %s", p.cmd.Args[1:], &p.stderr)
	}
	return outcome{args: p.cmd.Args[1:], code: p.cmd.ProcessState.ExitCode(), stdout: p.stdout.String(), stderr: p.stderr.String()}
}

// signal sends a signal, unless the process has ended, and waits for its end.
func (p *process) signal(s syscall.Signal) outcome {
	p.t.Helper()
	_ = p.cmd.Process.Signal(s)
	return p.wait()
}

func (p *process) stop() {
	p.t.Helper()
	p.signal(syscall.SIGTERM).expect(p.t, 0)
}

// limitFiles makes every write past size bytes of a file fail, as on a full disk.
func (p *process) limitFiles(size uint64) {
	p.t.Helper()
	receipt := fmt.Sprintln("file limit", size, nil)
	before := strings.Count(p.stdout.String(), receipt)
	fmt.Fprintln(p.stdin, size)
	eventually(p.t, "the limit is set", func() bool { return strings.Count(p.stdout.String(), receipt) > before })
}
