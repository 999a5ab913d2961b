package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/curvehouse/curvehouse/ingest/github/standin"
	"github.com/curvehouse/curvehouse/store/result"
)

// ordeal is a warehouse whose processes get killed, and what they had promised.
type ordeal struct {
	*world
	lastID   int64
	promised map[string]result.State
	// unchecked holds the runs whose evidence the last round worked on, and archived those whose evidence must need no download.
	unchecked []string
	archived  map[string]bool
}

func newOrdeal(t *testing.T) *ordeal {
	w := newWorld(t).with("CURVEHOUSE_ARCHIVE_EVIDENCE=false")
	return &ordeal{world: w, promised: map[string]result.State{}, archived: map[string]bool{}}
}

// strike is called by each kind of work once it is under way. The victim is dead when it returns.
type strike func(victim *process, done <-chan struct{})

func (o *ordeal) ingesting(kill strike) {
	p := o.start(append([]string{"ingest"}, o.addRuns(official)...)...)
	kill(p, p.ended)
	for line := range strings.Lines(p.wait().stdout) {
		if id, _, ok := strings.Cut(line, " official: "); ok {
			o.promised[id] = result.Official
		}
	}
}

func (o *ordeal) staging(kill strike) {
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
	kill(p, done)
	<-done
}

func (o *ordeal) importing(kill strike) {
	id, run := o.nextWithEvidence()
	files := map[string]string{}
	for _, a := range run.Artifacts {
		files[a.Name+".zip"] = string(a.Data)
	}
	p := o.start("import", writeFolder(o.t, o.t.TempDir(), files), "--run-id", id, "--as", "staged")
	kill(p, p.ended)
	if strings.HasPrefix(p.wait().stdout, id+" ") {
		o.promised[id] = result.Staged
	}
	o.archived[id] = true // if the run is there at all
}

func (o *ordeal) explaining(kill strike) {
	id := o.publishWithEvidence()
	p := o.start("explain", id)
	o.awaitDownload(p)
	kill(p, p.ended)
	o.archived[id] = p.wait().stdout != ""
}

func (o *ordeal) archiving(kill strike) {
	id := o.publishWithEvidence()
	entries := func() int {
		names, _ := os.ReadDir(filepath.Join(o.data(), "archive", "journal"))
		return len(names)
	}
	before := entries()
	p := o.start("serve", "--archive-evidence")
	o.awaitDownload(p)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for entries() == before && !p.hasEnded() {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(10 * time.Millisecond) // for the database to follow the journal
	}()
	kill(p, done)
	<-done
	o.archived[id] = entries() > before
}

func (o *ordeal) rebuilding(kill strike) {
	p := o.start("rebuild")
	kill(p, p.ended)
}

func (o *ordeal) addRuns(build func(int64, float64) standin.Run) (ids []string) {
	for range 3 {
		o.lastID++
		ids = append(ids, fmt.Sprint(o.gh.AddRun(build(o.lastID, 1)).ID))
	}
	return ids
}

// tracedRequests is how many requests a job's trace holds for each unit of concurrency.
const tracedRequests = 20

// nextWithEvidence makes a run whose every job leaves a trace and a launch command that no other job does.
func (o *ordeal) nextWithEvidence() (id string, run standin.Run) {
	o.lastID++
	id, run = fmt.Sprint(o.lastID), official(o.lastID, 1)
	rows := make([]standin.Row, sweepPoints)
	for i := range rows {
		rows[i] = standin.AgenticRow(4<<i, float64(1000*(i+1))+float64(o.lastID), float64(100-20*i))
	}
	run.Artifacts = append(standin.JobResults(rows...), standin.EvalResults(standin.EvalRow(4, 0.96)))
	for _, row := range rows {
		var trace strings.Builder
		for i := range tracedRequests * row.Conc {
			start := run.CreatedAt.Add(time.Duration(i) * time.Second)
			fmt.Fprintf(&trace, `{"metadata":{"request_start_ns":%d,"request_end_ns":%d},`+
				`"metrics":{"time_to_first_token":{"value":90}}}`+"\n",
				start.UnixNano(), start.Add(time.Second).UnixNano())
		}
		run.Artifacts = append(run.Artifacts, standin.Artifact{Name: "agentic_" + row.JobName(), Data: standin.Zip(map[string]string{
			"server.log": launchLog(int(o.lastID)*1000 + row.Conc), "aiperf_artifacts/profile_export.jsonl": trace.String(),
		})})
	}
	o.unchecked = append(o.unchecked, id)
	return id, run
}

func (o *ordeal) publishWithEvidence() string {
	id, run := o.nextWithEvidence()
	o.ingest(run)
	o.promised[id] = result.Official
	o.gh.ClearRequests()
	return id
}

func (o *ordeal) downloads() int { return len(o.gh.Requests("/storage/")) }

// awaitDownload keeps a kill that is meant for evidence from falling on the program's start.
func (o *ordeal) awaitDownload(p *process) {
	for deadline := time.Now().Add(patience); o.downloads() == 0; time.Sleep(time.Millisecond) {
		if p.hasEnded() || time.Now().After(deadline) {
			o.t.Fatalf("no evidence was downloaded: %s", &p.stderr)
		}
	}
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// check starts the warehouse again. What was acknowledged must be there, and all that is there must be whole.
func (o *ordeal) check() {
	o.t.Helper()
	s, _, stop := o.serve()
	defer stop()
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
	o.unchecked = slices.DeleteFunc(o.unchecked, func(id string) bool {
		if runs[id].ID == "" {
			delete(o.archived, id) // an import that was killed in time
		}
		return runs[id].ID == ""
	})
	o.checkEvidence(s)
}

func (o *ordeal) checkEvidence(s site) {
	o.t.Helper()
	if len(o.unchecked) == 0 {
		return
	}
	type point struct {
		ID   string
		Conc int
	}
	type diagnosis struct {
		Requests struct{ Measured int }
		Launch   struct{ Flags map[string]string }
	}
	traced := 0
	for _, id := range o.unchecked {
		o.gh.ClearRequests()
		for _, p := range decode[[]point](o.t, s.get("/api/v1/runs/"+id+"/points")) {
			got := decode[diagnosis](o.t, o.ok("explain", p.ID, "--format", "json"))
			same(o.t, got.Requests.Measured, tracedRequests*p.Conc)
			same(o.t, got.Launch.Flags["max-num-seqs"], fmt.Sprintf("%s%03d", id, p.Conc))
			traced += tracedRequests * p.Conc
		}
		if o.archived[id] && o.downloads() > 0 {
			o.t.Errorf("the evidence of run %s was acknowledged, and had to be downloaded again", id)
		}
		o.archived[id] = true
	}
	same(o.t, o.sql("SELECT count(*) FROM requests WHERE run_id IN ('"+strings.Join(o.unchecked, "','")+"')"), fmt.Sprint(traced))
	o.unchecked = nil
}

// checkFromTheArchiveAlone finds what a later kill did to earlier evidence.
func (o *ordeal) checkFromTheArchiveAlone() {
	o.t.Helper()
	o.ok("rebuild")
	for id := range o.archived {
		o.unchecked = append(o.unchecked, id)
	}
	o.check()
}
