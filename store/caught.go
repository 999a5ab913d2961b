package store

import (
	"fmt"
	"runtime/debug"
)

// caught turns a panic into work's error. In a goroutine of our own, no caller could keep it from ending the process.
func caught(work func() error) func() error {
	return func() (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		return work()
	}
}
