package github

import (
	"context"
	"fmt"
	"slices"

	gh "github.com/google/go-github/v93/github"
	"golang.org/x/sync/errgroup"

	"github.com/curvehouse/curvehouse/internal/panics"
)

const (
	pageSize      = 100
	parallelPages = 8
	// maxPages ends a list whose links never do.
	maxPages = 1000
)

// pageRequest is the go-github call for one page of a list.
type pageRequest[T any] func(ctx context.Context, owner, name string, page gh.ListOptions) ([]T, *gh.Response, error)

// list fetches the first page, then in parallel all that it says follow, and
// goes on while the last of them links to more.
func list[T any](ctx context.Context, c *Client, repo string, fetch pageRequest[T]) ([]T, error) {
	var items []T
	for first, last := 1, 1; ; {
		if last > maxPages {
			return nil, fmt.Errorf("%w of %d pages in a list", ErrTooLarge, maxPages)
		}
		pages := make([][]T, last-first+1)
		responses := make([]*gh.Response, len(pages))
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(parallelPages)
		for i := range pages {
			group.Go(panics.Guard(func() (err error) {
				pages[i], responses[i], err = call(ctx, c, repo, func(ctx context.Context, owner, name string) ([]T, *gh.Response, error) {
					return fetch(ctx, owner, name, gh.ListOptions{Page: first + i, PerPage: pageSize})
				})
				return err
			}))
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		items = append(items, slices.Concat(pages...)...)
		end := responses[len(responses)-1]
		if end.NextPage <= last {
			return items, nil
		}
		first, last = end.NextPage, max(end.NextPage, end.LastPage)
	}
}

// distinct converts items, keeping the first of each ID: a list that grows
// while it is read repeats some across pages.
func distinct[From interface{ GetID() int64 }, To any](items []From, convert func(From) To) []To {
	var converted []To
	seen := make(map[int64]bool, len(items))
	for _, item := range items {
		if !seen[item.GetID()] {
			seen[item.GetID()] = true
			converted = append(converted, convert(item))
		}
	}
	return converted
}
