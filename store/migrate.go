package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/database"

	"github.com/curvehouse/curvehouse/migrations"
)

// ErrNewer means that a later release wrote the database. It is left untouched.
var ErrNewer = errors.New("the database is from a newer Curvehouse; upgrade this one")

func migrate(ctx context.Context, db *sql.DB) error {
	versions, err := database.NewStoreFromQuerier("schema_versions", duckDialect{})
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider("", db, migrations.Files, goose.WithStore(versions))
	if err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	switch {
	case err != nil:
		return fmt.Errorf("read the schema's version: %w", err)
	case current > known:
		return fmt.Errorf("%w (its schema is %d, and this release knows %d)", ErrNewer, current, known)
	case current < known:
		_, err = provider.Up(ctx)
	}
	return err
}

// duckDialect teaches goose, which has no DuckDB dialect, to keep its table.
type duckDialect struct{}

func (duckDialect) CreateTable(table string) string {
	return "CREATE TABLE " + table + " (version_id BIGINT NOT NULL, is_applied BOOLEAN NOT NULL, tstamp TIMESTAMP)"
}

func (duckDialect) InsertVersion(table string) string {
	return "INSERT INTO " + table + " VALUES (?, ?, now())"
}

func (duckDialect) DeleteVersion(table string) string {
	return "DELETE FROM " + table + " WHERE version_id = ?"
}

func (duckDialect) GetMigrationByVersion(table string) string {
	return "SELECT tstamp, is_applied FROM " + table + " WHERE version_id = ?"
}

func (duckDialect) ListMigrations(table string) string {
	return "SELECT version_id, is_applied FROM " + table + " ORDER BY version_id DESC"
}

func (duckDialect) GetLatestVersion(table string) string {
	return "SELECT max(version_id) FROM " + table
}
