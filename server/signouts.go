package server

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/curvehouse/curvehouse/store"
)

const (
	signOutsPath = "/api/v1/signouts"
	signOutsNote = "server/sign-outs"
	maxSignOuts  = 1000
)

// signOuts lists the sessions that have been ended. A session is known by when
// it began, in Unix nanoseconds. Lists only grow, so servers may join theirs in any order.
type signOuts struct {
	// Through ends every session that began by then, and Sessions, in order, some later ones.
	Through  int64   `json:"through"`
	Sessions []int64 `json:"sessions"`
}

func (list *signOuts) ends(session int64) bool {
	_, listed := slices.BinarySearch(list.Sessions, session)
	return listed || session <= list.Through
}

// with joins two lists. Past maxSignOuts it ends the oldest sessions wholesale, and so forgets none.
func (list *signOuts) with(more signOuts) *signOuts {
	through := max(list.Through, more.Through)
	over := max(through, time.Now().Add(-sessionLife).UnixNano())
	sessions := slices.DeleteFunc(slices.Concat(list.Sessions, more.Sessions), func(session int64) bool { return session <= over })
	slices.Sort(sessions)
	sessions = slices.Compact(sessions)
	if extra := len(sessions) - maxSignOuts; extra > 0 {
		through, sessions = sessions[extra-1], sessions[extra:]
	}
	return &signOuts{Through: through, Sessions: sessions}
}

func (list *signOuts) equals(other *signOuts) bool {
	return list.Through == other.Through && slices.Equal(list.Sessions, other.Sessions)
}

func (list *signOuts) encode() []byte {
	data, _ := json.Marshal(list) // it holds only numbers
	return data
}

// sessionBook keeps a server's sign-outs, in memory and in its database.
type sessionBook struct {
	store     *store.Store
	isReplica bool
	list      atomic.Pointer[signOuts]

	changing sync.Mutex
	// stored is the list that the database holds.
	stored *signOuts
}

// current waits for the database only the first time.
func (b *sessionBook) current(ctx context.Context) (*signOuts, error) {
	if list := b.list.Load(); list != nil {
		return list, nil
	}
	b.changing.Lock()
	defer b.changing.Unlock()
	if list := b.list.Load(); list != nil {
		return list, nil
	}
	notes, err := b.store.Notes(ctx, signOutsNote)
	if err != nil {
		return nil, err
	}
	list := &signOuts{}
	if json.Unmarshal([]byte(notes[signOutsNote]), list) == nil {
		b.stored = list
	} else if !b.isReplica {
		// A new database cannot tell which of the sessions before it were ended. A replica's asks the writer.
		list = &signOuts{Through: time.Now().UnixNano()}
	}
	b.list.Store(list)
	return list, nil
}

// add gives the list with more in it. If only storing that fails, it is in force all the same, and comes with the error.
func (b *sessionBook) add(ctx context.Context, more signOuts) (*signOuts, error) {
	ctx = context.WithoutCancel(ctx)
	if _, err := b.current(ctx); err != nil {
		return nil, err
	}
	b.changing.Lock()
	defer b.changing.Unlock()
	list := b.list.Load().with(more)
	b.list.Store(list)
	if b.stored != nil && list.equals(b.stored) {
		return list, nil
	}
	if err := b.store.PutNotes(ctx, map[string]string{signOutsNote: string(list.encode())}); err != nil {
		return list, fmt.Errorf("store the sign-outs: %w", err)
	}
	b.stored = list
	return list, nil
}

// routeSignOuts lets replicas trade sign-outs with their writer.
func (s *Server) routeSignOuts() {
	s.get(signOutsPath, func(c echo.Context) error {
		// Adding nothing stores a new database's list, or the next start would end the sessions that replicas begin.
		list, err := s.sessions.add(c.Request().Context(), signOuts{})
		if list == nil {
			return err
		}
		return c.JSON(http.StatusOK, list)
	}, s.toWriter, s.admins)
	s.echo.POST(signOutsPath, func(c echo.Context) error {
		var more signOuts
		if err := json.NewDecoder(http.MaxBytesReader(c.Response(), c.Request().Body, maxFormBytes)).Decode(&more); err != nil {
			return echo.NewHTTPError(http.StatusBadRequest, "the body is no list of sign-outs: "+err.Error())
		}
		if _, err := s.sessions.add(c.Request().Context(), more); err != nil {
			return err
		}
		return c.NoContent(http.StatusNoContent)
	}, s.toWriter, s.admins)
}
