package artifact

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/curvehouse/curvehouse/store/result"
)

// MaxEvidenceBytes bounds a file of evidence as stored, and all that is unpacked of it.
const MaxEvidenceBytes = 16 << 30

var errEvidenceSize = fmt.Errorf("it is past the limit of %d GiB", MaxEvidenceBytes>>30)

// PartKind is what one file of evidence holds, by its name.
type PartKind int

// The kinds of part.
const (
	notEvidence   PartKind = iota
	TracePart              // profile_export.jsonl
	ClientPart             // profile_export_aiperf.json
	MetricsPart            // server_metrics_export.csv
	SeriesPart             // server_metrics_export.json
	LogPart                // server.log, or any log of a server_logs artifact
	CommandPart            // *_command.txt
	TelemetryPart          // gpu_metrics*.csv
)

func (k Kind) isEvidence() bool { return k == ServerLogs || k == Trace || k == Telemetry }

func (p place) isCommand() bool { return strings.HasSuffix(p.name, "_command.txt") }

func (p place) part() PartKind {
	if !p.isTarball() {
		p.name = strings.TrimSuffix(p.name, ".gz")
	}
	switch {
	case p.clutter:
		return notEvidence
	case p.name == "profile_export.jsonl":
		return TracePart
	case p.name == "profile_export_aiperf.json":
		return ClientPart
	case p.name == "server_metrics_export.csv":
		return MetricsPart
	case p.name == "server_metrics_export.json":
		return SeriesPart
	case p.isCommand():
		return CommandPart
	case p.hasPrefix("gpu_metrics_energy", "gpu_metrics_identity"): // one reading each, and no time series
		return notEvidence
	case p.hasPrefix("gpu_metrics") && p.hasExtension(".csv"), p.kind == Telemetry && p.name == "":
		return TelemetryPart
	case p.kind == ServerLogs && (p.name == "" || p.isLog() || p.hasExtension(".txt")),
		p.isLog() && p.hasPrefix("server", "multinode_server", "vllm", "sglang"):
		return LogPart
	}
	return notEvidence
}

// holdsEvidence is true of a part, and of a whole artifact of them.
func (p place) holdsEvidence() bool {
	isWhole := p.name == "" || p.isZip()
	return p.part() != notEvidence || isWhole && p.kind.isEvidence() && !p.clutter
}

// IsEvidence reports whether an artifact or an imported file is a trace, server
// metrics, a log, a launch command or telemetry. None holds rows, and any may be large.
func IsEvidence(a result.Artifact) bool {
	at := placeOfFile(&a)
	return at.holdsEvidence() && at.besideResults()
}

// IsEvidencePath is [IsEvidence] for a file of an import, by its relative path.
func IsEvidencePath(relPath string) bool { return IsEvidence(result.Artifact{Name: relPath}) }

// Stream is a file that may not fit in memory, under its relative path with slashes.
type Stream struct {
	Name string
	Data *io.SectionReader
}

// evidenceFile is an artifact or, if member is set, one path inside it.
type evidenceFile struct {
	result.Artifact
	member string
	at     place
}

func (f evidenceFile) fullPath() string {
	return strings.ReplaceAll(strings.TrimSuffix(f.Name+"/"+f.member, "/"), `\`, "/")
}

// JobFiles is the evidence of one job, as far as it is about one concurrency. The zero value has none.
type JobFiles struct {
	// Shared says that the job's logs and telemetry cover other points too. Unproven
	// says that they only lie in the same folder as several results, so that their clocks must decide.
	Shared, Unproven bool

	files []evidenceFile
	// conc is 0 for the whole job.
	conc int
}

// Artifacts lists the artifacts that hold the files, a job's own logs first.
func (j JobFiles) Artifacts() []result.Artifact {
	var artifacts []result.Artifact
	for _, f := range j.files {
		if !slices.Contains(artifacts, f.Artifact) {
			artifacts = append(artifacts, f.Artifact)
		}
	}
	return artifacts
}

// Logs keeps the files that may be or hold a server's log.
func (j JobFiles) Logs() JobFiles {
	j.files = slices.DeleteFunc(slices.Clone(j.files), func(f evidenceFile) bool {
		return f.at.part() != LogPart && (f.at.part() != notEvidence || f.at.kind == Telemetry)
	})
	return j
}

// LogsWith lists an artifact and, if that is an imported log, the others that came the same way, such as each worker's.
func (j JobFiles) LogsWith(a result.Artifact) []result.Artifact {
	at := placeOfFile(&a)
	if a.ID != 0 || at.part() != LogPart {
		return []result.Artifact{a}
	}
	j.files = slices.DeleteFunc(j.Logs().files, func(f evidenceFile) bool { return f.ID != 0 || f.member != "" || f.at.kind != at.kind })
	return j.Artifacts()
}

// Part is one file of evidence, being read.
type Part struct {
	Kind PartKind
	// Upload names the artifact or the folder that it came in, and Path leads from there.
	Upload, Path string
	io.Reader
}

var concFolder = regexp.MustCompile(`(?:^|/)conc_(\d+)/`)

func (j JobFiles) takes(m *member) bool {
	listed := slices.ContainsFunc(j.files, func(f evidenceFile) bool {
		return f.Artifact == *m.file && (f.member == "" || m.path == f.member || strings.HasPrefix(m.path, f.member+"/"))
	})
	if match := concFolder.FindStringSubmatch(m.fullPath()); match != nil && j.conc != 0 {
		return listed && match[1] == strconv.Itoa(j.conc)
	}
	ofOnePoint := m.part() != LogPart && m.part() != TelemetryPart && m.part() != CommandPart
	return listed && (!ofOnePoint || !j.Shared)
}

// Walk hands over each part that one of the job's artifacts holds, without holding any whole.
// It gives what went wrong in unpacking, after which it has gone on as far as it could.
func (j JobFiles) Walk(a result.Artifact, data *io.SectionReader, read func(Part)) (failures []error) {
	left := int64(MaxEvidenceBytes)
	w := walker{
		streams: true,
		want:    func(p place) bool { return p.part() != notEvidence || p.isZip() && !p.clutter },
		fail: func(m *member, err error) {
			failures = append(failures, fmt.Errorf("%s cannot be unpacked: %w", m.fullPath(), err))
		},
		visit: func(m *member) error {
			if m.part() == notEvidence {
				return errors.New("it is no zip")
			}
			if !j.takes(m) {
				return nil
			}
			return m.eachPart(&left, read)
		},
	}
	w.walkAt(&a, data)
	return failures
}

// eachPart hands over a member, or each log and command of a tar.gz, and counts what it unpacks off left.
func (m *member) eachPart(left *int64, read func(Part)) error {
	from, err := m.open()
	if err != nil {
		return err
	}
	defer from.Close()
	return eachLog(m.pathInUpload(), from, left, errEvidenceSize, func(name string, content io.Reader) (bool, error) {
		kind := m.part()
		if kind == LogPart {
			kind = cmp.Or((place{kind: ServerLogs}).enter(path.Base(name)).part(), LogPart)
		}
		read(Part{Kind: kind, Upload: m.artifact, Path: name, Reader: content})
		return true, nil
	})
}

// pathInUpload leaves out the folders down to the artifact's own.
func (m *member) pathInUpload() string {
	if _, inner, found := strings.Cut(m.fullPath(), m.artifact+"/"); found && m.artifact != "" {
		return inner
	}
	return m.source(0).File
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// metered counts what is read off left, and fails with tooMuch once none is.
func metered(from io.Reader, left *int64, tooMuch error) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		if *left <= 0 {
			return 0, tooMuch
		}
		n, err := from.Read(p)
		*left -= int64(n)
		return n, err
	})
}

// eachLog reads a file, a gzipped one, or each log of a tar.gz, for as long as read asks for more.
func eachLog(name string, from io.Reader, left *int64, tooMuch error, read func(name string, log io.Reader) (more bool, err error)) error {
	buffered := bufio.NewReader(from)
	if start, _ := buffered.Peek(2); string(start) != "\x1f\x8b" {
		_, err := read(name, metered(buffered, left, tooMuch))
		return err
	}
	unzipped, err := gzip.NewReader(buffered)
	if err != nil {
		return err
	}
	const magic = "ustar"
	const magicAt = 257
	buffered = bufio.NewReader(metered(unzipped, left, tooMuch))
	if start, _ := buffered.Peek(magicAt + len(magic)); !bytes.HasSuffix(start, []byte(magic)) {
		_, err := read(name, buffered)
		return err
	}
	archive := tar.NewReader(buffered)
	for range MaxMembers {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil && !errors.Is(err, tar.ErrInsecurePath) {
			return err
		}
		if at := (place{}).enter(header.Name); header.Typeflag == tar.TypeReg && isLogFile(at) && !at.isTarball() && !at.isZip() {
			// Metered again, as the holes of a sparse file come from no stream.
			if more, err := read(header.Name, metered(archive, left, tooMuch)); !more || err != nil {
				return err
			}
		}
	}
	return errMembers
}
