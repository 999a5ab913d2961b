package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// killsPerWarehouse bounds how far one warehouse grows, as all of it is verified after every kill.
const killsPerWarehouse = 24

func numberFromEnv(t *testing.T, name, otherwise string) int {
	t.Helper()
	n, err := strconv.Atoi(cmp.Or(os.Getenv(name), otherwise))
	must(t, err)
	return n
}

// target is a kind of work to kill.
type target struct {
	name string
	work func(*ordeal, strike)
	// took is how long the work last ran when it was left to finish.
	took time.Duration
}

// killer deals the kills out to its targets in turn.
type killer struct {
	random  *rand.Rand
	targets []*target
	// late counts the rounds that ended before their kill, which do not count as hits.
	hits, late int
}

// round kills the next target somewhere in the time that it last took, and checks the warehouse.
func (k *killer) round(o *ordeal) {
	aim := k.targets[k.hits%len(k.targets)]
	aim.work(o, func(victim *process, done <-chan struct{}) {
		began := time.Now()
		wait := patience
		if aim.took > 0 {
			wait = time.Duration(k.random.Float64() * float64(aim.took))
		}
		var ended bool
		select {
		case <-done:
			ended = true
		case <-time.After(wait):
		}
		elapsed := time.Since(began)
		got := victim.signal(syscall.SIGKILL)
		switch {
		case got.code > 0:
			o.t.Errorf("it failed before it was killed: %v", got)
		case ended || got.code == 0:
			aim.took = elapsed
			k.late++
		default:
			aim.took += aim.took / 10 // so that the end of the work stays within reach
			k.hits++
		}
	})
	o.check()
	if o.t.Failed() {
		o.t.Logf("that was after %d kills, in a round of %s", k.hits, aim.name)
	}
}

func TestKillsLoseNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out slow tests")
	}
	t.Parallel()
	kills := numberFromEnv(t, "CURVEHOUSE_TEST_KILLS", "6")
	seed := numberFromEnv(t, "CURVEHOUSE_TEST_SEED", "1")
	k := &killer{random: rand.New(rand.NewPCG(uint64(seed), 0)), targets: []*target{
		{name: "ingesting", work: (*ordeal).ingesting},
		{name: "staging", work: (*ordeal).staging},
		{name: "importing", work: (*ordeal).importing},
		{name: "fetching evidence on demand", work: (*ordeal).explaining},
		{name: "archiving evidence", work: (*ordeal).archiving},
		{name: "rebuilding", work: (*ordeal).rebuilding},
	}}
	var warehouses, asked, acknowledged, withEvidence int
	for k.hits < kills && !t.Failed() {
		warehouses++
		t.Run(fmt.Sprint("warehouse ", warehouses), func(t *testing.T) {
			o := newOrdeal(t)
			for until := min(kills, k.hits+killsPerWarehouse); k.hits < until && !t.Failed(); {
				k.round(o)
			}
			o.checkFromTheArchiveAlone()
			asked, acknowledged, withEvidence = asked+int(o.lastID), acknowledged+len(o.promised), withEvidence+len(o.archived)
		})
	}
	if acknowledged == 0 || withEvidence == 0 {
		t.Error("no change, or no evidence, was ever acknowledged")
	}
	t.Logf("seed %d: %d kills over %d kinds of work in %d warehouses, and %d rounds left to finish; "+
		"%d runs acknowledged of %d asked, and the evidence of %d read back whole",
		seed, k.hits, len(k.targets), warehouses, k.late, acknowledged, asked, withEvidence)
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
