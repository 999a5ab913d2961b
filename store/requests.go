package store

import (
	"context"
	"fmt"

	"github.com/curvehouse/curvehouse/store/budget"
	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// Requests gives the whole trace of a record, by start.
func (v *View) Requests(ctx context.Context, record *diagnosis.Record) ([]diagnosis.Request, error) {
	if counts := record.Requests; counts != nil {
		if err := budget.Spend(ctx, int64(counts.Measured+counts.Warmup)*requestBytes); err != nil {
			return nil, err
		}
	}
	defer v.store.memory.allow(scanningMB)()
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

// Meeting counts the measured requests of a trace that meet two limits. A limit
// of 0 is none. A request of one token has no speed, and is held to the TTFT alone.
func (v *View) Meeting(ctx context.Context, record *diagnosis.Record, maxTTFT, minSpeed float64) (count int, err error) {
	query := fmt.Sprintf("SELECT count(*) FROM request_records WHERE evidence = %d AND NOT warmup AND error IS NULL", record.ID)
	if maxTTFT > 0 {
		query += " AND ttft <= " + double(maxTTFT)
	}
	if minSpeed > 0 {
		query += " AND coalesce(itl <= " + double(1/minSpeed) + ", output_tokens <= 1)"
	}
	if err := v.store.readOne(ctx, query, &count); err != nil {
		return 0, fmt.Errorf("count requests: %w", err)
	}
	return count, nil
}
