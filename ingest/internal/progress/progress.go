// Package progress lets a long job say what it is doing.
package progress

import "fmt"

// Step is one report. Total is 0 when there is nothing to count.
type Step struct {
	Message     string
	Done, Total int
}

// Func hears the steps of a job. It may be nil.
type Func func(Step)

// Say reports a step that has nothing to count.
func (f Func) Say(format string, args ...any) { f.Count(0, 0, format, args...) }

// Count reports one step of several.
func (f Func) Count(done, total int, format string, args ...any) {
	if f != nil {
		f(Step{Message: fmt.Sprintf(format, args...), Done: done, Total: total})
	}
}
