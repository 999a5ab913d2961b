package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/store/result"
)

func numberFromEnv(t *testing.T, name, otherwise string) int {
	t.Helper()
	n, err := strconv.Atoi(cmp.Or(os.Getenv(name), otherwise))
	must(t, err)
	return n
}

// ordeal is a warehouse whose processes get killed, and what they had promised.
type ordeal struct {
	*world
	lastID   int64
	promised map[string]result.State
}

// Each kind of work calls strike once it is under way.
func (o *ordeal) ingesting(strike func(victim *process, done <-chan struct{})) {
	p := o.start(append([]string{"ingest"}, o.addRuns(official)...)...)
	strike(p, p.ended)
	for line := range strings.Lines(p.wait().stdout) {
		if id, _, ok := strings.Cut(line, " official: "); ok {
			o.promised[id] = result.Official
		}
	}
}

func (o *ordeal) staging(strike func(victim *process, done <-chan struct{})) {
	ids := o.addRuns(sweep)
	done := make(chan struct{})
	p, s := o.startServer()
	go func() {
		defer close(done)
		for _, id := range ids {
			if o.run("stage", id, "--server", s.url).code == 0 {
				o.promised[id] = result.Staged
			}
		}
	}()
	strike(p, done)
	<-done
}

func (o *ordeal) rebuilding(strike func(victim *process, done <-chan struct{})) {
	p := o.start("rebuild")
	strike(p, p.ended)
}

func (o *ordeal) addRuns(build func(int64, float64) standin.Run) (ids []string) {
	for range 3 {
		o.lastID++
		ids = append(ids, fmt.Sprint(o.gh.AddRun(build(o.lastID, 1)).ID))
	}
	return ids
}

func (o *ordeal) check() {
	o.t.Helper()
	runs := o.runs()
	for id, state := range o.promised {
		if runs[id].State != state {
			o.t.Errorf("run %s was acknowledged as %s and is now %q", id, state, runs[id].State)
		}
	}
	for id, run := range runs {
		if run.Points != sweepPoints || run.Evals != 1 {
			o.t.Errorf("run %s is not whole: %d points, %d evals", id, run.Points, run.Evals)
		}
	}
	o.ok("verify")
}

func TestKillsLoseNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out slow tests")
	}
	t.Parallel()
	kills := numberFromEnv(t, "CURVEHOUSE_TEST_KILLS", "9")
	seed := numberFromEnv(t, "CURVEHOUSE_TEST_SEED", "1")
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	o := &ordeal{world: newWorld(t), promised: map[string]result.State{}}
	work := []func(func(*process, <-chan struct{})){o.ingesting, o.staging, o.rebuilding}

	// A kill falls somewhere in the time that its kind of work last took. One
	// that comes too late does not count, and gives that time anew.
	took := make([]time.Duration, len(work))
	late := 0
	for hits := 0; hits < kills && !t.Failed(); {
		kind := hits % len(work)
		work[kind](func(victim *process, done <-chan struct{}) {
			began := time.Now()
			wait := patience
			if took[kind] > 0 {
				wait = time.Duration(random.Float64() * float64(took[kind]))
			}
			select {
			case <-done:
				took[kind] = time.Since(began)
				late++
			case <-time.After(wait):
				took[kind] += took[kind] / 10 // the work grows with the warehouse
				hits++
			}
			if got := victim.signal(syscall.SIGKILL); got.code > 0 {
				t.Errorf("it failed before it was killed: %v", got)
			}
		})
		o.check()
	}
	if len(o.promised) == 0 {
		t.Error("no change was ever acknowledged")
	}
	t.Logf("seed %d: %d kills, %d rounds left to finish, %d changes acknowledged of %d asked", seed, kills, late, len(o.promised), o.lastID)
}

func TestACrashThenACleanStopLosesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	p, _ := w.startServer()
	w.gh.AddRun(sweep(100, 1))
	w.ok("publish", "100")
	p.signal(syscall.SIGKILL)
	w.ok("runs") // it replays the log and writes a checkpoint, having looked nothing up
	_, s := w.startServer()
	s.stillServes(1)
	contains(t, w.ok("ingest", "100"), "100 official")
	w.ok("verify")
}
