package fetch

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
	"strings"
)

const (
	sourceIdentityArtifact = "source-identity"
	maxSourceIdentityBytes = 1 << 16
)

var commitSHA = regexp.MustCompile(`^[0-9a-f]{40}$`)

// sourceIdentity is what the sweep of a fork recorded of the commit that it tested.
type sourceIdentity struct {
	PR  int    `json:"pr_number"`
	SHA string `json:"head_sha"`
}

// describeForkSweep gives the sweep of a fork its pull request and the commit
// that it tested, in full where its artifact has that.
func (d *download) describeForkSweep(ctx context.Context) error {
	titled, ok := d.fetcher.Rules.ForkSweepOf(d.remote)
	if !ok {
		return nil
	}
	d.Run.PR, d.Run.SHA = titled.PR, titled.SHA
	for _, a := range slices.Backward(d.Artifacts) {
		if a.Name != sourceIdentityArtifact || a.SHA256 == "" {
			continue
		}
		data, err := d.batch.Get(ctx, a.SHA256)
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

func readSourceIdentity(data []byte) (recorded sourceIdentity, err error) {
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
