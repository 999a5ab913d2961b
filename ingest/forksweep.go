package ingest

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/github"
)

const (
	sourceIdentityArtifact = "source-identity"
	maxSourceIdentityBytes = 1 << 16
)

var (
	forkSweepTitle = regexp.MustCompile(`^e2e Test - External PR #(\d{1,9}) @ ([0-9a-f]{12})$`)
	commitSHA      = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// forkSweep is what the sweep of a fork's pull request tested. A maintainer
// starts it on the official branch, so GitHub's own fields describe that instead.
type forkSweep struct {
	PR  int    `json:"pr_number"`
	SHA string `json:"head_sha"`
}

// forkSweepOf reads such a run's title, which has the start of the commit's SHA.
func (p policy) forkSweepOf(run github.Run) (forkSweep, bool) {
	match := forkSweepTitle.FindStringSubmatch(run.Title)
	if match == nil || run.Event != "workflow_dispatch" || run.Branch != p.branch || !slices.Contains(p.sweeps, run.Workflow) {
		return forkSweep{}, false
	}
	pr, _ := strconv.Atoi(match[1]) // the pattern admits only digits
	return forkSweep{PR: pr, SHA: match[2]}, true
}

// describeForkSweep gives the sweep of a fork its pull request and the commit
// that it tested, in full where its artifact has that.
func (d *download) describeForkSweep(ctx context.Context) error {
	titled, ok := d.in.policy.forkSweepOf(d.run)
	if !ok {
		return nil
	}
	d.Run.PR, d.Run.SHA = titled.PR, titled.SHA
	for _, a := range slices.Backward(d.Artifacts) {
		if a.Name != sourceIdentityArtifact || a.SHA256 == "" {
			continue
		}
		data, err := d.held.get(ctx, d.in.opts.Archive, a.SHA256)
		if err != nil {
			return err
		}
		recorded, err := readSourceIdentity(data)
		if err == nil && (recorded.PR != titled.PR || !strings.HasPrefix(recorded.SHA, titled.SHA)) {
			err = errors.New("it names another pull request or commit than the run's title")
		}
		if err != nil {
			d.Run.Problems = append(d.Run.Problems, fmt.Sprintf("Artifact %s was passed over: %v.", a.Name, err))
		} else {
			d.Run.SHA = recorded.SHA
		}
		break
	}
	return nil
}

func readSourceIdentity(data []byte) (recorded forkSweep, err error) {
	files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return recorded, err
	}
	file, err := files.Open("source_identity.json")
	if err != nil {
		return recorded, err
	}
	defer file.Close()
	err = json.NewDecoder(io.LimitReader(file, maxSourceIdentityBytes)).Decode(&recorded)
	if err == nil && !commitSHA.MatchString(recorded.SHA) {
		err = errors.New("its head_sha is not a commit")
	}
	return recorded, err
}
