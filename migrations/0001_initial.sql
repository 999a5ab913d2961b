-- +goose Up

-- No table that loses rows has a key or an index. With one, DuckDB 1.5 can end
-- the process or drop live rows after a commit fails, and can miss rows after a crash.

-- Small named values: the journal position, the catalog in force, the work queue.
CREATE TABLE notes (key VARCHAR NOT NULL, value VARCHAR NOT NULL);

-- One row for each run. summary, detail and ledger are JSON.
CREATE TABLE run_records (id VARCHAR NOT NULL, summary VARCHAR NOT NULL, detail VARCHAR NOT NULL, ledger VARCHAR NOT NULL);

-- Pages read packs: all the rows of one run on one track, as one value. A curve
-- then costs a few index look-ups, however large the tables below have grown.
-- A replaced pack stays until a rebuild, so a request that began before the change can finish.
CREATE TABLE packs (id BIGINT PRIMARY KEY, data BLOB NOT NULL USING COMPRESSION uncompressed);

-- The packs in use. track and lines are JSON.
CREATE TABLE pack_index (
    pack BIGINT NOT NULL, run_id VARCHAR NOT NULL, holds_evals BOOLEAN NOT NULL,
    track VARCHAR NOT NULL, lines VARCHAR NOT NULL, eval_slots VARCHAR NOT NULL
);

-- The names that go with metric_values, once for each shape of row.
CREATE TABLE metric_sets (id BIGINT PRIMARY KEY, names VARCHAR[] NOT NULL);

-- The same rows in columns, for SQL and Parquet.
CREATE TABLE point_records (
    pack BIGINT NOT NULL, retracted BOOLEAN NOT NULL, metric_set BIGINT NOT NULL, metric_values DOUBLE[],
    id BIGINT NOT NULL, run_id VARCHAR NOT NULL,
    model VARCHAR, hardware VARCHAR, framework VARCHAR, precision VARCHAR, spec_method VARCHAR,
    disagg BOOLEAN, is_multinode BOOLEAN,
    prefill_tp BIGINT, prefill_ep BIGINT, prefill_pp BIGINT, prefill_dcp_size BIGINT, prefill_pcp_size BIGINT,
    prefill_dp_attention BOOLEAN, prefill_num_workers BIGINT, prefill_hardware VARCHAR,
    decode_tp BIGINT, decode_ep BIGINT, decode_pp BIGINT, decode_dcp_size BIGINT, decode_pcp_size BIGINT,
    decode_dp_attention BOOLEAN, decode_num_workers BIGINT, decode_hardware VARCHAR,
    num_prefill_gpu BIGINT, num_decode_gpu BIGINT, gpus BIGINT, isl BIGINT, osl BIGINT, conc BIGINT,
    benchmark_type VARCHAR, offload_mode VARCHAR, offload_backend VARCHAR, recipe_fingerprint VARCHAR,
    image VARCHAR, facts VARCHAR, workers VARCHAR
);

CREATE TABLE eval_records (
    pack BIGINT NOT NULL, retracted BOOLEAN NOT NULL, metric_set BIGINT NOT NULL, metric_values DOUBLE[],
    id BIGINT NOT NULL, run_id VARCHAR NOT NULL,
    model VARCHAR, hardware VARCHAR, framework VARCHAR, precision VARCHAR, spec_method VARCHAR,
    disagg BOOLEAN, is_multinode BOOLEAN,
    prefill_tp BIGINT, prefill_ep BIGINT, prefill_pp BIGINT, prefill_dcp_size BIGINT, prefill_pcp_size BIGINT,
    prefill_dp_attention BOOLEAN, prefill_num_workers BIGINT, prefill_hardware VARCHAR,
    decode_tp BIGINT, decode_ep BIGINT, decode_pp BIGINT, decode_dcp_size BIGINT, decode_pcp_size BIGINT,
    decode_dp_attention BOOLEAN, decode_num_workers BIGINT, decode_hardware VARCHAR,
    num_prefill_gpu BIGINT, num_decode_gpu BIGINT, gpus BIGINT, isl BIGINT, osl BIGINT, conc BIGINT,
    task VARCHAR
);

CREATE VIEW runs AS
SELECT id, summary->>'state' AS state, (summary->>'date')::DATE AS date, (summary->>'started_at')::TIMESTAMP AS started_at,
    summary->>'origin' AS origin, summary->>'repo' AS repo, summary->>'title' AS title, summary->>'branch' AS branch,
    summary->>'sha' AS sha, (summary->>'pr')::BIGINT AS pr, (summary->>'attempt')::BIGINT AS attempt,
    summary->>'status' AS status, summary->>'conclusion' AS conclusion,
    (summary->>'url') || coalesce('/attempts/' || (summary->>'attempt'), '') AS url,
    coalesce((summary->>'append_only')::BOOLEAN, false) AS append_only,
    coalesce((summary->>'evals_only')::BOOLEAN, false) AS evals_only, summary->>'credit' AS credit,
    (summary->>'points')::BIGINT AS points, (summary->>'evals')::BIGINT AS evals
FROM run_records;

CREATE VIEW points AS
SELECT t.id, t.run_id, r.state, r.date, r.url AS run_url, r.started_at AS run_started_at, r.append_only, r.evals_only, r.credit,
    t.* EXCLUDE (pack, retracted, metric_set, metric_values, id, run_id),
    map(m.names, t.metric_values) AS metrics
FROM point_records t JOIN runs r ON r.id = t.run_id JOIN metric_sets m ON m.id = t.metric_set
WHERE NOT t.retracted;

CREATE VIEW evals AS
SELECT t.id, t.run_id, r.state, r.date, r.url AS run_url, r.started_at AS run_started_at, r.append_only, r.evals_only, r.credit,
    t.* EXCLUDE (pack, retracted, metric_set, metric_values, id, run_id),
    map(m.names, t.metric_values) AS metrics
FROM eval_records t JOIN runs r ON r.id = t.run_id JOIN metric_sets m ON m.id = t.metric_set
WHERE NOT t.retracted;
