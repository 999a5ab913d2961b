-- +goose Up

-- Each pack of points again, with only the metrics that a history reads. The
-- store fills in those of older packs when it opens the database.
CREATE TABLE brief_packs (id BIGINT PRIMARY KEY, data BLOB NOT NULL USING COMPRESSION uncompressed);
