package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// Requests gives the whole trace of a record, by start.
func (v *View) Requests(ctx context.Context, record *diagnosis.Record) ([]diagnosis.Request, error) {
	defer v.store.raiseMemoryLimit()()
	var requests []diagnosis.Request
	var r diagnosis.Request
	query := fmt.Sprintf(`SELECT session, coalesce(parent_session, ''), conversation, turn, depth, warmup, cancelled, coalesce(error, ''),
		start_s, end_s, ttft, itl, input_tokens::DOUBLE, output_tokens::DOUBLE
		FROM request_records WHERE evidence = %d ORDER BY start_s, session, turn`, record.ID)
	into := []any{
		&r.Session, &r.Parent, &r.Conversation, &r.Turn, &r.Depth, &r.Warmup, &r.Cancelled, &r.Error,
		&r.Start, &r.End, &r.TTFT, &r.ITL, &r.InputTokens, &r.OutputTokens,
	}
	err := v.store.read(ctx, query, into, func() error {
		requests = append(requests, r)
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read requests: %w", err)
	}
	return requests, nil
}

// Distributions describes the measured requests of a trace. Each list holds
// the percentiles from 0 to 100, and is empty if no request has the value.
type Distributions struct {
	TTFT, Interactivity, InputTokens, OutputTokens []float64
	// Meeting counts those that met the limits that were asked about.
	Meeting int
}

// Distributions sums up a trace. A limit of 0 is none. A request of one token has no speed, and is held to the TTFT alone.
func (v *View) Distributions(ctx context.Context, record *diagnosis.Record, maxTTFT, minSpeed float64) (Distributions, error) {
	meets := "true"
	if maxTTFT > 0 {
		meets += " AND ttft <= " + double(maxTTFT)
	}
	if minSpeed > 0 {
		meets += " AND coalesce(itl <= " + double(1/minSpeed) + ", output_tokens <= 1)"
	}
	shares := make([]string, 101)
	for i := range shares {
		shares[i] = strconv.FormatFloat(float64(i)/100, 'f', 2, 64)
	}
	// Speed is the inverse of a percentile of ITL, as in a row.
	query := fmt.Sprintf(`SELECT coalesce(quantile_cont(ttft, [%[1]s]), []),
			coalesce(list_reverse(quantile_cont(nullif(itl, 0), [%[1]s])), []),
			coalesce(quantile_cont(input_tokens, [%[1]s]), []), coalesce(quantile_cont(output_tokens, [%[1]s]), []),
			count(*) FILTER (%[2]s)
		FROM request_records WHERE evidence = %[3]d AND NOT warmup AND error IS NULL`, strings.Join(shares, ","), meets, record.ID)
	var d Distributions
	var ttft, itl, input, output duckdb.Composite[[]float64]
	if err := v.store.readOne(ctx, query, &ttft, &itl, &input, &output, &d.Meeting); err != nil {
		return d, fmt.Errorf("read the requests' distributions: %w", err)
	}
	d.TTFT, d.InputTokens, d.OutputTokens = ttft.Get(), input.Get(), output.Get()
	for _, seconds := range itl.Get() {
		d.Interactivity = append(d.Interactivity, 1/seconds)
	}
	return d, nil
}
