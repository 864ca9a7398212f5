package proc

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

type recordsKey struct{}

// WithRecords makes the commands that run under the returned context keep a file in dir while they run.
func WithRecords(ctx context.Context, dir string) context.Context {
	return context.WithValue(ctx, recordsKey{}, dir)
}

// record needs no sync, since no command outlives a boot. If it cannot write, the command runs all the same:
// it may be the one that frees the disk.
func record(ctx context.Context, leader int, mark string) (forget func()) {
	dir, wanted := ctx.Value(recordsKey{}).(string)
	if !wanted {
		return func() {}
	}
	head, _ := readProcess(leader)
	path := filepath.Join(dir, strconv.Itoa(leader))
	_ = os.WriteFile(path, fmt.Appendln(nil, bootID(), head.started, mark), 0o600)
	return func() { _ = os.Remove(path) }
}

func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return "boot-" + strings.TrimSpace(string(id))
}

// EndLeftovers prepares dir for WithRecords, and ends the commands on record there, whose caller must be dead.
// What a finished command left in the background lives on, and so does a command that is changing packages.
func EndLeftovers(dir string, log *slog.Logger) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	files, err := os.ReadDir(dir)
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		if leader, mark, ok := stillRunning(path); ok {
			err = errors.Join(err, endLeftover(leader, mark, log))
		}
		err = errors.Join(err, os.Remove(path))
	}
	return err
}

// stillRunning tells the recorded command from a later process with its id.
func stillRunning(path string) (leader int, mark string, ok bool) {
	var boot string
	var started int
	text, _ := os.ReadFile(path)
	_, unreadable := fmt.Sscan(string(text), &boot, &started, &mark)
	leader, _ = strconv.Atoi(filepath.Base(path))
	head, found := readProcess(leader)
	startedUs := process{pid: os.Getpid()}.carries(mark)
	return leader, mark, unreadable == nil && found && boot == bootID() && head.started == started && !head.zombie && !startedUs
}

func endLeftover(leader int, mark string, log *slog.Logger) error {
	family := freezeFamily(leader, mark)
	if changesPackages(family) {
		log.Warn("a command of an earlier process is changing packages, and is left to finish", "pid", leader)
		for pid := range family {
			_ = syscall.Kill(pid, syscall.SIGCONT)
		}
		return nil
	}
	log.Warn("ending a command of an earlier process", "pid", leader)
	if err := killFamily(leader, family); !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	return nil
}

// changesPackages looks for the programs that, killed midway, leave packages broken.
func changesPackages(family map[int]bool) bool {
	for pid := range family {
		name, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/comm")
		if slices.Contains([]string{"dpkg", "apt-get", "apt", "rpm", "dnf", "dnf-3", "dnf5", "zypper", "Zypp-main"}, strings.TrimSpace(string(name))) {
			return true
		}
	}
	return false
}
