package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/curvehouse/curvehouse/store"
)

const (
	// lockPatience is how long a process waits for a command that holds the database.
	lockPatience = 2 * time.Minute
	turnLock     = "turn.lock"
)

// errServed ends a wait for the database, which a server will not give up.
var errServed = errors.New("a server is running on the data folder")

// inTurn calls open once no other command holds the database, unless a server does.
func (a *app) inTurn(ctx context.Context, open func() error) error {
	deadline := time.Now().Add(lockPatience)
	for told := false; ; told = true {
		if a.isServed(ctx) {
			return errServed
		}
		err := a.tryTurn(open)
		if !errors.Is(err, store.ErrLocked) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%w, and has kept it for %.0f minutes; try again when it has ended", err, lockPatience.Minutes())
		}
		if !told {
			fmt.Fprintln(a.stderr, "Waiting for another curvehouse process to finish with", a.data)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("stopped waiting for %s: %w", a.data, context.Cause(ctx))
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func (a *app) isServed(ctx context.Context) bool {
	conn, err := dialSocket(ctx, a.data)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

// tryTurn holds a lock of our own while open runs. DuckDB's is not enough: a rebuild lets
// go of the old database before it replaces it, and whoever opened it then would lose every change.
func (a *app) tryTurn(open func() error) error {
	if err := os.MkdirAll(a.data, 0o750); err != nil {
		return fmt.Errorf("make the data folder: %w", err)
	}
	turn := flock.New(filepath.Join(a.data, turnLock))
	if ours, err := turn.TryLock(); err != nil {
		return fmt.Errorf("lock the data folder: %w", err)
	} else if !ours {
		return fmt.Errorf("open %s: %w", a.databasePath(), store.ErrLocked)
	}
	defer func() { _ = turn.Unlock() }() // the process's end unlocks it too
	return open()
}
