// Package browsertest drives the demo, served by the real binary, in a real
// Chromium. It holds only tests.
package browsertest
