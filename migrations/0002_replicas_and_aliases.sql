-- +goose Up

-- Data-parallel replicas, each with GPUs of its own.
ALTER TABLE point_records ADD COLUMN prefill_dp_size BIGINT DEFAULT 1;
ALTER TABLE point_records ADD COLUMN decode_dp_size BIGINT DEFAULT 1;
ALTER TABLE eval_records ADD COLUMN prefill_dp_size BIGINT DEFAULT 1;
ALTER TABLE eval_records ADD COLUMN decode_dp_size BIGINT DEFAULT 1;

-- Other IDs that lead to a row: a mirrored dashboard's, or one that the row has had.
CREATE TABLE row_aliases (alias BIGINT NOT NULL, id BIGINT NOT NULL, run_id VARCHAR NOT NULL, records VARCHAR NOT NULL);

-- A view fixes its columns when it is made.
CREATE OR REPLACE VIEW points AS
SELECT t.id, t.run_id, r.state, r.date, r.url AS run_url, r.started_at AS run_started_at, r.append_only, r.evals_only, r.credit,
    t.* EXCLUDE (pack, retracted, metric_set, metric_values, id, run_id),
    map(m.names, t.metric_values) AS metrics
FROM point_records t JOIN runs r ON r.id = t.run_id JOIN metric_sets m ON m.id = t.metric_set
WHERE NOT t.retracted;

CREATE OR REPLACE VIEW evals AS
SELECT t.id, t.run_id, r.state, r.date, r.url AS run_url, r.started_at AS run_started_at, r.append_only, r.evals_only, r.credit,
    t.* EXCLUDE (pack, retracted, metric_set, metric_values, id, run_id),
    map(m.names, t.metric_values) AS metrics
FROM eval_records t JOIN runs r ON r.id = t.run_id JOIN metric_sets m ON m.id = t.metric_set
WHERE NOT t.retracted;
