package manager

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
)

var absentPackage = []Target{{Name: "hakube-no-such-package"}}

// standIn puts a script first on PATH as every manager. It runs in the folder that is returned.
func standIn(t *testing.T, script string) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"apt-get", "dpkg", "dnf", "zypper", "rpm"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/sh\ncd \"${0%/*}\"\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir)
	return dir
}

func contents(dir, name string) string {
	text, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimSpace(string(text))
}

func TestAptTrustsTheProxysAuthority(t *testing.T) {
	dir := standIn(t, `for word; do case $word in *CAInfo=*) f=${word##*=}; echo $f >path; stat -c %a $f >seen; cat $f >>seen;; esac; done`)
	m := apt{Machine{CA: "PROXY", Root: fstest.MapFS{"etc/ssl/certs/ca-certificates.crt": {Data: []byte("SYSTEM")}}}}
	for _, run := range []func() error{
		func() error { return m.Refresh(t.Context(), true, Options{}) },
		func() error { return m.Install(t.Context(), absentPackage, Options{}) },
	} {
		if err := run(); err != nil || contents(dir, "seen") != "644\nSYSTEM\nPROXY" {
			t.Errorf("apt read %q: %v", contents(dir, "seen"), err)
		}
		if _, err := os.Stat(contents(dir, "path")); err == nil || os.Remove(filepath.Join(dir, "seen")) != nil {
			t.Error("the bundle is left behind")
		}
	}
}

// cancelAt cancels an installation while the script is in a phase, and lets the script go on afterwards.
func cancelAt(t *testing.T, phase string) (finished string, err error) {
	dir := standIn(t, `case "$*" in *--download-only*) phase=download;; *) phase=dpkg;; esac
if [ $phase = `+phase+` ]; then echo >reached; read line <resume; fi
echo $phase >>finished`)
	reached, resume := filepath.Join(dir, "reached"), filepath.Join(dir, "resume")
	if err := errors.Join(syscall.Mkfifo(reached, 0o600), syscall.Mkfifo(resume, 0o600)); err != nil {
		t.Fatal(err)
	}
	gate, err := os.OpenFile(resume, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = gate.Close() }()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	go func() {
		_, _ = os.ReadFile(reached)
		if cancel(); phase == "dpkg" {
			_, _ = gate.WriteString("\n")
		}
	}()
	err = apt{}.Install(ctx, absentPackage, Options{})
	return contents(dir, "finished"), err
}

func TestCancellingEndsADownloadButNotDpkg(t *testing.T) {
	if finished, err := cancelAt(t, "download"); finished != "" || !errors.Is(err, context.Canceled) {
		t.Errorf("during the download: finished %q, %v", finished, err)
	}
	if finished, err := cancelAt(t, "dpkg"); finished != "download\ndpkg" || err != nil {
		t.Errorf("during dpkg: finished %q, %v", finished, err)
	}
}

func TestAnInterruptedDpkgIsFinishedFirst(t *testing.T) {
	dir := standIn(t, `echo ${0##*/} $1 >>calls
case $0 in *dpkg) : >mended;; *) [ -e mended ] || { echo "E: dpkg was interrupted" >&2; exit 100; };; esac`)
	err := apt{}.Install(t.Context(), absentPackage, Options{})
	if calls := contents(dir, "calls"); err != nil || calls != "apt-get install\ndpkg --configure\napt-get install\napt-get install" {
		t.Errorf("%v, after:\n%s", err, calls)
	}
}
