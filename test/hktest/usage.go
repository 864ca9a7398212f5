package hktest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// Pid is the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// PSS is the memory of the process and all its descendants in MiB, with shared pages divided among those who share them.
func (p *Process) PSS() (total float64) {
	p.t.Helper()
	total = p.mebibytes(p.Pid(), "smaps_rollup", "Pss:")
	for _, pid := range descendants(p.Pid()) {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid)) // it may have ended meanwhile
		size, _ := field(string(text), "Pss:")
		total += size / 1024
	}
	return total
}

// Anonymous is the part of the process's resident memory that no file backs, in MiB.
func (p *Process) Anonymous() float64 {
	p.t.Helper()
	return p.mebibytes(p.Pid(), "status", "RssAnon:")
}

// Peak is the most resident memory that the process has had, in MiB.
func (p *Process) Peak() float64 {
	p.t.Helper()
	return p.mebibytes(p.Pid(), "status", "VmHWM:")
}

// CPU is the processor time that the process has used.
func (p *Process) CPU() time.Duration {
	p.t.Helper()
	const tick = 10 * time.Millisecond // USER_HZ, on every Linux
	fields := stat(p.Pid())
	if len(fields) < 13 {
		p.t.Fatalf("%s has ended", p)
	}
	user, _ := strconv.Atoi(fields[11])
	system, _ := strconv.Atoi(fields[12])
	return time.Duration(user+system) * tick
}

func (p *Process) mebibytes(pid int, file, label string) float64 {
	p.t.Helper()
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	Check(p.t, err)
	size, err := field(string(text), label)
	Check(p.t, err)
	return size / 1024
}

func field(text, label string) (number float64, err error) {
	_, rest, _ := strings.Cut(text, "\n"+label)
	_, err = fmt.Sscan(rest, &number)
	return number, err
}

// stat gives the fields that follow a process's name.
func stat(pid int) []string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return strings.Fields(string(text[strings.LastIndexByte(string(text), ')')+1:]))
}

func descendants(root int) []int {
	children := map[string][]int{}
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		pid, _ := strconv.Atoi(filepath.Base(folder))
		if fields := stat(pid); len(fields) > 1 {
			children[fields[1]] = append(children[fields[1]], pid)
		}
	}
	found := children[strconv.Itoa(root)]
	for i := 0; i < len(found); i++ {
		found = append(found, children[strconv.Itoa(found[i])]...)
	}
	return found
}
