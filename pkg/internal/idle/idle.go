// Package idle gives a daemon's memory back to the machine once it has nothing to do.
package idle

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	lookEvery = 10 * time.Second
	// quiet is the most that heartbeats and probes allocate between two looks.
	quiet = 1 << 20
	// Past largeHeap, the heap may grow by half between collections, and not double.
	largeHeap, usualGrowth, slowGrowth = 256 << 20, 100, 50
)

// Trim waits for each spell of work to end, until ctx does. Left alone, Go would keep
// the heap of the last job for minutes, and the kernel all of the program that it has ever mapped.
// Unless GOGC is set, it also has a large heap collected more often.
func Trim(ctx context.Context) {
	heap := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/live:bytes"}}
	for before, worked := uint64(0), false; ; {
		select {
		case <-time.After(lookEvery):
		case <-ctx.Done():
			return
		}
		metrics.Read(heap)
		now := heap[0].Value.Uint64()
		setGrowth(heap[1].Value.Uint64())
		working := now-before > quiet
		if worked && !working {
			debug.FreeOSMemory()
			unmapProgram()
		}
		before, worked = now, working
	}
}

func setGrowth(live uint64) {
	switch {
	case os.Getenv("GOGC") != "":
	case live > largeHeap:
		debug.SetGCPercent(slowGrowth)
	default:
		debug.SetGCPercent(usualGrowth)
	}
}

// unmapProgram leaves the program's code and constants to the page cache, from
// which those still in use come back. Nothing depends on its success.
func unmapProgram() {
	program, _ := os.Readlink("/proc/self/exe")
	mappings, _ := os.ReadFile("/proc/self/smaps")
	for _, r := range cleanRanges(string(mappings), program) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, r.start, r.end-r.start, unix.MADV_DONTNEED)
	}
}

type addressRange struct{ start, end uintptr }

// cleanRanges reads smaps for the read-only mappings of a file that are still as the file has
// them. One that was relocated, or that holds a debugger's breakpoint, has anonymous pages.
func cleanRanges(smaps, path string) (ranges []addressRange) {
	var present addressRange
	wanted := false
	for line := range strings.Lines(smaps) {
		var mode string
		if key, rest, _ := strings.Cut(line, " "); !strings.HasSuffix(key, ":") {
			_, err := fmt.Sscanf(line, "%x-%x %s", &present.start, &present.end, &mode)
			wanted = err == nil && present.start < present.end && (mode == "r--p" || mode == "r-xp") && path != "" && strings.HasSuffix(line, " "+path+"\n")
		} else if wanted && key == "Anonymous:" && strings.TrimSpace(rest) == "0 kB" {
			ranges = append(ranges, present)
		}
	}
	return ranges
}
