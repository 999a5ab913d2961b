// Package migrations embeds the database's numbered SQL migrations. A released
// migration is never edited; a change is a new file.
package migrations

import "embed"

// Files holds the migrations, in goose's format.
//
//go:embed *.sql
var Files embed.FS
