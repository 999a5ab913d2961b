// Package refusal makes the errors that tell a user why nothing was done.
package refusal

import (
	"errors"
	"fmt"
	"time"

	"github.com/curvehouse/curvehouse/store/result"
)

// The kinds of refusal, for errors.Is. A missing thing is store.ErrNotFound.
var (
	ErrInvalid  = errors.New("invalid input")
	ErrConflict = errors.New("not possible in this state")
	ErrLimited  = errors.New("over a limit")
	ErrReplica  = errors.New("this is a read-only replica; changes go to the writer")
	// ErrOtherAttempt is the conflict of a request for an attempt that is not the one it would act on.
	ErrOtherAttempt = fmt.Errorf("%w: another attempt", ErrConflict)
)

type refusal struct {
	kind error
	text string
}

func (r refusal) Error() string { return r.text }
func (r refusal) Unwrap() error { return r.kind }

// New gives an error of a kind, whose whole text is meant for the user.
func New(kind error, format string, args ...any) error {
	return refusal{kind: kind, text: fmt.Sprintf(format, args...)}
}

// Invalid refuses a request that is wrong in itself.
func Invalid(format string, args ...any) error { return New(ErrInvalid, format, args...) }

// Conflict refuses a request that the present state does not allow.
func Conflict(format string, args ...any) error { return New(ErrConflict, format, args...) }

// CheckRunID guards the calls that can make a run which GitHub has not named.
func CheckRunID(id string) error {
	if !result.ValidRunID(id) {
		return Invalid("%.80q is not a run's ID, such as 27406714195 or local-0123abcd", id)
	}
	return nil
}

// CheckPast refuses a day that has not begun anywhere.
func CheckPast(day string, now time.Time) error {
	const earliestZone = 14 * time.Hour
	if day > result.Day(now.Add(earliestZone)) {
		return fmt.Errorf("%s is in the future, and would hide every result until then", day)
	}
	return nil
}
