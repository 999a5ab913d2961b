-- +goose Up

-- What has been read of a job's trace, server metrics, logs and telemetry. It is
-- read from the archive on first use, so these tables may be emptied at any time.
-- subject names a point or a job of the run, and summary is JSON.
CREATE TABLE evidence_records (
    id BIGINT NOT NULL, subject VARCHAR NOT NULL, run_id VARCHAR NOT NULL, point_id BIGINT, job VARCHAR,
    inputs VARCHAR NOT NULL, listing VARCHAR NOT NULL, origin TIMESTAMP, summary VARCHAR NOT NULL
);

-- Rows are appended in the order of evidence, so a scan for one skips all but its own row groups.
-- Times are seconds from the record's origin. series is a place in its summary's list.
CREATE TABLE sample_records (evidence BIGINT NOT NULL, series INTEGER NOT NULL, t DOUBLE NOT NULL, value DOUBLE NOT NULL);

CREATE TABLE request_records (
    evidence BIGINT NOT NULL, session VARCHAR NOT NULL, parent_session VARCHAR, conversation VARCHAR NOT NULL,
    turn INTEGER NOT NULL, depth INTEGER NOT NULL, warmup BOOLEAN NOT NULL, cancelled BOOLEAN NOT NULL, error VARCHAR,
    start_s DOUBLE NOT NULL, end_s DOUBLE NOT NULL, ttft DOUBLE, itl DOUBLE, input_tokens BIGINT, output_tokens BIGINT
);

CREATE VIEW requests AS
SELECT e.point_id, e.run_id, e.job, r.conversation, r.session, r.parent_session, r.turn, r.depth,
    NOT r.warmup AND r.error IS NULL AS measured, r.warmup, r.cancelled, r.error,
    e.origin + to_microseconds((r.start_s * 1e6)::BIGINT) AS started_at, r.start_s, r.end_s,
    r.ttft, r.end_s - r.start_s AS e2el, r.itl, 1 / nullif(r.itl, 0) AS intvty, r.input_tokens, r.output_tokens
FROM request_records r JOIN evidence_records e ON e.id = r.evidence;
