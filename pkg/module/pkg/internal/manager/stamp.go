package manager

import (
	"fmt"
	"io/fs"
	"iter"
	"strings"
	"syscall"
	"time"
)

func (m Machine) matching(patterns []string) iter.Seq[fs.FileInfo] {
	return func(yield func(fs.FileInfo) bool) {
		for _, pattern := range patterns {
			paths, _ := fs.Glob(m.Root, pattern) // fails only on a malformed pattern
			for _, path := range paths {
				if info, err := fs.Stat(m.Root, path); err == nil && !yield(info) {
					return
				}
			}
		}
	}
}

// stamp changes whenever one of the files does. An empty file counts as none: a mere reader touches SQLite's log.
func (m Machine) stamp(patterns []string) string {
	var b strings.Builder
	for info := range m.matching(patterns) {
		if info.Size() == 0 {
			continue
		}
		fmt.Fprintln(&b, info.Name(), info.Size(), info.ModTime().UnixNano())
		if stat, ok := info.Sys().(*syscall.Stat_t); ok {
			fmt.Fprintln(&b, stat.Ino)
		}
	}
	return b.String()
}

func (m Machine) newest(patterns []string) (newest time.Time) {
	for info := range m.matching(patterns) {
		if info.ModTime().After(newest) {
			newest = info.ModTime()
		}
	}
	return newest
}
