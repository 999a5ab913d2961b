package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+)`)

// peakMegabytesOf is the most resident memory that a process has had, or 0 once it has ended.
func peakMegabytesOf(pid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	peak := peakLine.FindSubmatch(status)
	if peak == nil {
		return 0
	}
	return must(strconv.Atoi(string(peak[1]))) * 1024 / 1e6
}

func (b *bench) peakMegabytes() int {
	peak := peakMegabytesOf(b.server.PID())
	if peak == 0 {
		check(errors.New("the server has died"))
	}
	return peak
}

// cpuSeconds is the processor time that the server has used.
func (b *bench) cpuSeconds() float64 {
	const ticksPerSecond = 100
	_, afterName, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", b.server.PID())))), ") ")
	fields := strings.Fields(afterName)
	return float64(must(strconv.Atoi(fields[11]))+must(strconv.Atoi(fields[12]))) / ticksPerSecond
}

// memoryCap gives the start of a command that the kernel kills once it needs more than so many bytes.
// It makes a control group inside this process's own, which takes version 1 of those and the right to write there.
func memoryCap(bytes int) (wrapper []string, lift func(), err error) {
	own := regexp.MustCompile(`(?m)^\d+:memory:(.*)$`).FindSubmatch(must(os.ReadFile("/proc/self/cgroup")))
	if own == nil {
		return nil, nil, errors.New("this system has no version 1 memory control group")
	}
	group := filepath.Join("/sys/fs/cgroup/memory", string(own[1]), fmt.Sprint("curvehouse-bench-", os.Getpid()))
	if err := os.Mkdir(group, 0o750); err != nil {
		return nil, nil, err
	}
	for name, value := range map[string]int{"memory.limit_in_bytes": bytes, "memory.swappiness": 0} {
		if err := os.WriteFile(filepath.Join(group, name), fmt.Append(nil, value), 0o600); err != nil {
			return nil, nil, errors.Join(err, os.Remove(group))
		}
	}
	wrapper = []string{"/bin/sh", "-c", `echo $$ > "$0/cgroup.procs" && exec "$@"`, group}
	return wrapper, func() { check(os.Remove(group)) }, nil
}
