package artifact

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/curvehouse/curvehouse/ingest/artifact/internal/record"
	"github.com/curvehouse/curvehouse/store/result"
)

func isOwnRow(r record.Record, instructed bool) bool {
	if !instructed {
		return false
	}
	r = inOurTerms(r)
	hasRate := r.Has("tput_per_gpu", "total_token_throughput") || r.Has("input_throughput") && r.Has("output_throughput")
	// One name beside a number is a line of a list, and no header.
	known := slices.DeleteFunc(slices.Clone(r), func(f record.Field) bool { return !isField(f.Name) })
	return hasRate && len(known) > 1 || r.Has("hw") && r.Has("conc", "tp")
}

var failedStatus = regexp.MustCompile(`^(?:fail|error|oom|time(?:d )?out|crash)`)

// readOwnRow reads a row that a person or their script wrote. Its rates may be per GPU or for the whole deployment.
func (d *decoder) readOwnRow(c *candidate, raw record.Record) {
	if c.id == 0 {
		c.id = d.rowID(raw)
	}
	own := inOurTerms(raw)
	d.readDate(c, own.Get("date", "timestamp", "ts"))
	if status := own.Get("status").Lower(); failedStatus.MatchString(status) {
		c.fate, c.reason = result.Failed, fmt.Sprintf("its status is %.60q", status)
		return
	}
	// A collector may have noted which file each row came from.
	own = withLengthsFromName(own, own.Get("source_file").Text())
	if own.Get("tput_per_gpu", "request_metrics").Absent() && own.Has(wholeRates...) {
		c.shape = ownRow
		d.readWhole(c, own, statements{})
		return
	}
	d.readPerGPU(c, own)
}
