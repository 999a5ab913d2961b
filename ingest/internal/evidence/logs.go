package evidence

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/limits"
	"github.com/curvehouse/curvehouse/internal/spool"
	"github.com/curvehouse/curvehouse/store/budget"
	"github.com/curvehouse/curvehouse/store/diagnosis"
	"github.com/curvehouse/curvehouse/store/result"
)

const (
	// maxServerLogBytes of a point's server log are shown.
	maxServerLogBytes = 32 << 20
	// logPacking is about how many times larger a log is than its zip.
	logPacking = 10
)

// Log gives the server log of a point or a job, in a file that goes when it is closed.
func (r *Reader) Log(ctx context.Context, subject diagnosis.Subject, who limits.Visitor) (*os.File, error) {
	listed, err := r.newListings().of(ctx, subject.Run)
	if err != nil {
		return nil, err
	}
	p := r.visitor(who)
	files, err := r.filesOf(ctx, subject, listed, p)
	if err != nil {
		return nil, err
	}
	what := "server log for this point"
	if subject.Point == nil {
		what = "server log for this job"
	}
	var log *os.File
	err = readFirst(subject.Run, what, files.Logs().Artifacts(), func(a result.Artifact) (lacks, err error) {
		if log, err = spool.Scratch(); err != nil {
			return nil, err
		}
		lacks, err = r.joinLogs(ctx, log, subject.Run, p, files, files.LogsWith(a))
		if lacks == nil && err == nil {
			_, err = log.Seek(0, io.SeekStart)
		}
		if lacks != nil || err != nil {
			_ = log.Close() // nothing of it is wanted
		}
		return lacks, err
	})
	if err != nil {
		return nil, err
	}
	return log, nil
}

// joinLogs writes the logs of some artifacts, each under its name if there are several. lacks says why they hold none.
func (r *Reader) joinLogs(
	ctx context.Context, to *os.File, run *result.Run, p *payer, files artifact.JobFiles, artifacts []result.Artifact,
) (lacks, err error) {
	joined := joinedLog{file: to, named: len(artifacts) > 1}
	for _, a := range artifacts {
		data, err := r.open(ctx, run, p, a)
		if err != nil {
			return nil, err
		}
		// One line can be all of a log. Its size is guessed first, so that a refusal wastes no unpacking.
		before, guess := joined.size, min(data.Size()*logPacking, maxServerLogBytes)
		err = budget.Spend(ctx, guess)
		if err == nil {
			stoppable := io.NewSectionReader(readerAtUntilDone{ctx: ctx, ReaderAt: data}, 0, data.Size())
			var logs *artifact.Logs
			if logs, lacks = files.LogsIn(a, stoppable, maxServerLogBytes-joined.size); lacks == nil {
				err = joined.add(a.Name, logs)
			}
			err = cmp.Or(err, budget.Spend(ctx, max(int64(joined.size-before)-guess, 0)))
		}
		if err := errors.Join(err, ctx.Err(), data.Close()); err != nil {
			return nil, err
		}
		if joined.truncated {
			_, err = fmt.Fprintf(to, "\n[Cut at %d MiB; the artifact holds the whole log.]\n", maxServerLogBytes>>20)
			return nil, err
		}
	}
	if joined.size > 0 {
		return nil, nil
	}
	return lacks, nil
}

// joinedLog is the logs of several artifacts, one after another.
type joinedLog struct {
	file             *os.File
	size             int
	named, truncated bool
	last             byte
}

func (j *joinedLog) Write(p []byte) (int, error) {
	if len(p) > 0 {
		j.last = p[len(p)-1]
	}
	j.size += len(p)
	return j.file.Write(p)
}

func (j *joinedLog) add(name string, logs *artifact.Logs) (err error) {
	if j.named {
		if _, err := fmt.Fprintf(j, "==> %s <==\n", name); err != nil {
			return err
		}
	}
	j.truncated, err = logs.Copy(j)
	if err == nil && j.named && j.last != '\n' {
		_, err = fmt.Fprintln(j)
	}
	return err
}

// readerAtUntilDone stops the unpacking of a large file when its task ends.
type readerAtUntilDone struct {
	ctx context.Context
	io.ReaderAt
}

func (u readerAtUntilDone) ReadAt(p []byte, at int64) (int, error) {
	if err := u.ctx.Err(); err != nil {
		return 0, err
	}
	return u.ReaderAt.ReadAt(p, at)
}
