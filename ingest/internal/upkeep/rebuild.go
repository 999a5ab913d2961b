package upkeep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/internal/journal"
	"github.com/curvehouse/curvehouse/store"
	"github.com/curvehouse/curvehouse/store/result"
)

// Rebuild makes a fresh database from the archive alone, and swaps it in for the
// one at path, which is untouched until then. config.Store is ignored. The notes
// under the prefixes in keep are not in the archive, and are carried over if they can be read.
func Rebuild(ctx context.Context, path string, config journal.Config, keep []string) ([]*result.Run, error) {
	empty, err := journal.IsEmpty(ctx, config.Archive)
	if err != nil {
		return nil, err
	}
	if empty {
		return nil, errors.New("the archive is empty, so there is nothing to rebuild from: check --data and --archive")
	}
	// Holding the old database open keeps a server from starting on it meanwhile.
	old, err := store.Open(ctx, path)
	if errors.Is(err, store.ErrLocked) || errors.Is(err, store.ErrNewer) {
		return nil, err
	}
	var kept map[string]string
	var before *store.View
	if err == nil {
		before = old.View()
		kept, _ = old.Notes(ctx, "")
		maps.DeleteFunc(kept, func(key, _ string) bool {
			return !slices.ContainsFunc(keep, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
		})
	}
	fresh := path + ".rebuild"
	tell, skipped := config.OnLoss, false
	config.OnLoss = func(sentence string) {
		skipped = true
		tell(sentence)
	}
	built, err := build(ctx, fresh, config, kept)
	if old != nil {
		_ = old.Close() // it may be damaged, which is a reason to rebuild
	}
	if err != nil {
		return nil, errors.Join(err, store.Remove(fresh))
	}
	after := built.View()
	// Another rebuild may have given up an entry that the old database had applied.
	skipped = skipped || before != nil && built.GaveUpAt() > before.Seq()
	// A journal that has lost its last entries looks whole, and only the old database knows better.
	cutShort := before != nil && before.Seq() > after.Seq()
	if cutShort {
		tell(fmt.Sprintf("The old database had applied %d journal entries, and the archive ends at %d.", before.Seq(), after.Seq()))
	}
	if skipped || cutShort {
		for _, sentence := range losses(before, after) {
			tell(sentence)
		}
	}
	return after.Runs(), store.Replace(path, fresh)
}

func build(ctx context.Context, path string, config journal.Config, kept map[string]string) (j *journal.Journal, err error) {
	if err := store.Remove(path); err != nil {
		return nil, err
	}
	config.Store, err = store.Open(ctx, path)
	if err != nil {
		return nil, err
	}
	j, err = journal.Open(ctx, config)
	if err == nil {
		err = config.Store.PutNotes(ctx, kept)
	}
	return j, errors.Join(err, config.Store.Close())
}
