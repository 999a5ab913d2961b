package store

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/curvehouse/curvehouse/store/budget"
	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// nextEvidenceNote keeps an ID from being given twice, so a reader that holds one never gets another record's rows.
const nextEvidenceNote = "store/next-evidence"

// EvidenceVersion rises whenever evidence is written. That makes no new View, as evidence is no part of one.
func (s *Store) EvidenceVersion() uint64 { return s.evidenceVersion.Load() }

// PutEvidence replaces what is stored of a subject. inputs and listing are as in [diagnosis.Record].
func (s *Store) PutEvidence(ctx context.Context, subject diagnosis.Subject, inputs, listing string, e *diagnosis.Evidence) error {
	summary, err := json.Marshal(e.Summary)
	if err != nil {
		return fmt.Errorf("store the evidence of %s: %w", subject.Key(), err)
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.View().Run(subject.Run.ID) == nil {
		return fmt.Errorf("run %s: %w", subject.Run.ID, ErrNotFound)
	}
	var id int64
	if err := s.readOne(ctx, "SELECT coalesce(max(value::BIGINT), 1) FROM notes WHERE key = "+quote(nextEvidenceNote), &id); err != nil {
		return err
	}
	var pointID, origin driver.Value
	if subject.Point != nil {
		pointID = subject.Point.ID
	}
	if !e.Summary.Origin.IsZero() {
		origin = e.Summary.Origin.UTC()
	}
	record := []driver.Value{id, subject.Key(), subject.Run.ID, pointID, nullIfEmpty(subject.Job), inputs, listing, origin, string(summary)}
	defer s.evidenceVersion.Add(1)
	return s.transact(ctx, func(tx *transaction) {
		tx.deleteEvidence("subject = " + quote(subject.Key()))
		rows := new(tableRows)
		tx.appendTo(rows, func() {
			rows.add("evidence_records", record...)
			for row := range sampleRows(id, e.Samples) {
				rows.add("sample_records", row...)
			}
			for row := range requestRows(id, e.Requests) {
				rows.add("request_records", row...)
			}
		})
		tx.putNotes(map[string]string{nextEvidenceNote: strconv.FormatInt(id+1, 10)})
	})
}

func sampleRows(id int64, series [][]diagnosis.Sample) iter.Seq[[]driver.Value] {
	return func(yield func([]driver.Value) bool) {
		row := []driver.Value{id, nil, nil, nil}
		for number, samples := range series {
			row[1] = int32(number)
			for _, sample := range samples {
				row[2], row[3] = sample.T, sample.Value
				if !yield(row) {
					return
				}
			}
		}
	}
}

func requestRows(id int64, requests []diagnosis.Request) iter.Seq[[]driver.Value] {
	return func(yield func([]driver.Value) bool) {
		for _, r := range requests {
			row := []driver.Value{
				id, r.Session, nullIfEmpty(r.Parent), r.Conversation, int32(r.Turn), int32(r.Depth), r.Warmup, r.Cancelled,
				nullIfEmpty(r.Error), r.Start, r.End,
				nullable[float64](r.TTFT), nullable[float64](r.ITL), nullable[int64](r.InputTokens), nullable[int64](r.OutputTokens),
			}
			if !yield(row) {
				return
			}
		}
	}
}

func nullIfEmpty(text string) driver.Value {
	if text == "" {
		return nil
	}
	return text
}

func nullable[Column float64 | int64](value *float64) driver.Value {
	if value == nil {
		return nil
	}
	return Column(*value)
}

// deleteEvidence deletes the records that meet a condition, with their rows.
func (tx *transaction) deleteEvidence(condition string) {
	var found bool
	if tx.err == nil {
		tx.err = tx.conn.QueryRowContext(tx.ctx, "SELECT count(*) > 0 FROM evidence_records WHERE "+condition).Scan(&found)
	}
	if !found {
		return // which spares a scan of the large tables
	}
	for _, table := range []string{"sample_records", "request_records"} {
		tx.exec("DELETE FROM " + table + " WHERE evidence IN (SELECT id FROM evidence_records WHERE " + condition + ")")
	}
	tx.exec("DELETE FROM evidence_records WHERE " + condition)
}

// ConfirmEvidence notes that a record still stands under another listing of its run's artifacts.
func (s *Store) ConfirmEvidence(ctx context.Context, id int64, listing string) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	defer s.evidenceVersion.Add(1)
	return s.transact(ctx, func(tx *transaction) { tx.exec("UPDATE evidence_records SET listing = ? WHERE id = ?", listing, id) })
}

// EvidenceRecords gives the stored records of some subjects, by their keys.
func (s *Store) EvidenceRecords(ctx context.Context, subjects []diagnosis.Subject) (map[string]*diagnosis.Record, error) {
	records := map[string]*diagnosis.Record{}
	for batch := range slices.Chunk(subjects, 500) {
		keys := make([]string, len(batch))
		for i, subject := range batch {
			keys[i] = subject.Key()
		}
		var row diagnosis.Record
		var key, summary string
		query := "SELECT subject, id, inputs, listing, summary FROM evidence_records WHERE subject IN (" + quoteAll(keys) + ")"
		err := s.read(ctx, query, []any{&key, &row.ID, &row.Inputs, &row.Listing, &summary}, func() error {
			records[key] = new(row)
			return json.Unmarshal([]byte(summary), &records[key].Summary)
		})
		if err != nil {
			return nil, fmt.Errorf("read evidence: %w", err)
		}
	}
	return records, nil
}

// Samples gives a list for each series of a record, from one second to another. A series with more
// than limit samples there is cut into limit/2 equal stretches, and keeps the least and the greatest of each.
func (v *View) Samples(ctx context.Context, record *diagnosis.Record, from, to float64, limit int) ([][]diagnosis.Sample, error) {
	samples := make([][]diagnosis.Sample, len(record.Series))
	if len(samples) == 0 || from > to {
		return samples, nil
	}
	if err := budget.Spend(ctx, int64(len(samples))*int64(limit)*sampleBytes); err != nil {
		return nil, err
	}
	stretches := max(limit/2, 1)
	width := max((to-from)/float64(stretches), 1e-9)
	// Comparing (value, t) settles a tie, so that every copy of the database gives the same samples.
	query := fmt.Sprintf(`WITH shown AS (SELECT series, t, value FROM sample_records WHERE evidence = %d AND t BETWEEN %s AND %s),
		counts AS (SELECT series, count(*) AS n FROM shown GROUP BY series)
		SELECT series, arg_min(t, (value, t)), min(value), arg_max(t, (value, t)), max(value)
		FROM shown JOIN counts USING (series)
		GROUP BY series, CASE WHEN n <= %d THEN t ELSE least(floor((t - %s) / %s), %d) END ORDER BY 1, 2`,
		record.ID, double(from), double(to), limit, double(from), double(width), stretches-1)
	var series int
	var least, greatest diagnosis.Sample
	err := v.store.read(ctx, query, []any{&series, &least.T, &least.Value, &greatest.T, &greatest.Value}, func() error {
		switch {
		case least == greatest:
			samples[series] = append(samples[series], least)
		case least.T < greatest.T:
			samples[series] = append(samples[series], least, greatest)
		default:
			samples[series] = append(samples[series], greatest, least)
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read time series: %w", err)
	}
	return samples, nil
}

// double writes a literal with all its digits.
func double(value float64) string { return "(" + strconv.FormatFloat(value, 'e', -1, 64) + ")" }
