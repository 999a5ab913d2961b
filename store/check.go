package store

import (
	"context"
	"fmt"
	"strings"
)

// CheckTables reports the runs whose rows in the SQL tables are not as many as
// their records say.
func (s *Store) CheckTables(ctx context.Context) error {
	defer s.raiseMemoryLimit()()
	var id string
	var wrong []string
	err := s.read(ctx, `SELECT id FROM runs
		LEFT JOIN (SELECT run_id AS id, count(*) AS point_rows FROM point_records WHERE NOT retracted GROUP BY ALL) USING (id)
		LEFT JOIN (SELECT run_id AS id, count(*) AS eval_rows FROM eval_records GROUP BY ALL) USING (id)
		WHERE points <> coalesce(point_rows, 0) OR evals <> coalesce(eval_rows, 0) ORDER BY id`, []any{&id}, func() error {
		wrong = append(wrong, id)
		return nil
	})
	if err == nil && len(wrong) > 0 {
		err = fmt.Errorf("the SQL tables have the wrong number of rows for runs %s; run `curvehouse rebuild`", strings.Join(wrong, ", "))
	}
	return err
}
