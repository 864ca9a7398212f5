package packages

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hakube/hakube/test/hktest"
)

func script(t *testing.T, env []string, name string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), "../../deploy/packages/"+name, args...)
	cmd.Env = append(os.Environ(), env...)
	output, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func TestVersionsSuitDebAndRPM(t *testing.T) {
	suitsBoth := regexp.MustCompile(`^[0-9][A-Za-z0-9.+~]*$`)
	for described, want := range map[string]string{
		"v1.2.3":                  "1.2.3",
		"1.2":                     "1.2",
		"v1.2.3-dirty":            "1.2.3+0.dirty",
		"v1.2.3-4-gabcdef0":       "1.2.3+4.gabcdef0",
		"v1.2.3-4-gabcdef0-dirty": "1.2.3+4.gabcdef0.dirty",
		"v1.2.3-rc.1":             "1.2.3~rc.1",
		"v1.2.3-rc-1-12-g0abcdef": "1.2.3~rc.1+12.g0abcdef",
		"v1.2.3+site_2":           "1.2.3+site.2",
		"1234567":                 "0.0.0+20010909014640.1234567",
		"abcdef0-dirty":           "0.0.0+20010909014640.abcdef0.dirty",
		"release/été-2-gabcdef0":  "0.0.0+20010909014640.release.t.2.gabcdef0",
		"devel":                   "0.0.0+20010909014640.devel",
		"":                        "0.0.0+20010909014640",
	} {
		if got, err := script(t, nil, "version", described, "1000000000"); err != nil || got != want || !suitsBoth.MatchString(got) {
			t.Errorf("%q gives %q, %v; want %q", described, got, err, want)
		}
	}
}

func write(t *testing.T, root string, names ...string) {
	for _, name := range names {
		path := filepath.Join(root, name)
		hktest.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		hktest.Check(t, os.WriteFile(path, []byte(name), 0o600))
	}
}

func wantFiles(t *testing.T, root string, want ...string) {
	t.Helper()
	var got []string
	hktest.Check(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			got = append(got, info.Mode().String()+" "+name)
		}
		return err
	}))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestUninstallTakesOnlyWhatInstallPut(t *testing.T) {
	stage, root := t.TempDir(), filepath.Join(t.TempDir(), "with space")
	write(t, stage, "hkmaster", "hkminion", "hkminion-arm64", "share/man/man1/hkmaster.1", "share/man/man1/hkmaster-run.1", "share/man/man1/hkminion.1",
		"share/bash-completion/completions/hkmaster", "share/zsh/site-functions/_hkmaster", "share/fish/vendor_completions.d/hkmaster.fish")
	write(t, root, "opt/hk/bin/other", "opt/hk/lib/hakube/hkminion-amd64", "opt/hk/share/man/man1/hkmaster-gone.1.gz")
	layOut := func(prefix, action string) (string, error) {
		return script(t, []string{"DESTDIR=" + root, "PREFIX=" + prefix, "UNITDIR="}, "lay-out", action, stage, "hkmaster")
	}
	for _, prefix := range []string{"", "opt", "/opt/a b", "/opt/%h"} {
		if output, err := layOut(prefix, "install"); err == nil || !strings.Contains(output, "PREFIX must be") {
			t.Errorf("the prefix %q gives %q, %v", prefix, output, err)
		}
	}
	if output, err := layOut("/opt/hk/", "install"); err != nil {
		t.Fatal(err, output)
	}
	wantFiles(t, filepath.Join(root, "opt/hk"),
		"-rwxr-xr-x bin/hkmaster", "-rw------- bin/other", "-rwxr-xr-x lib/hakube/hkminion-arm64", "-rw-r--r-- lib/systemd/system/hkmaster.service",
		"-rw-r--r-- share/bash-completion/completions/hkmaster", "-rw-r--r-- share/fish/vendor_completions.d/hkmaster.fish",
		"-rw-r--r-- share/man/man1/hkmaster-run.1.gz", "-rw-r--r-- share/man/man1/hkmaster.1.gz", "-rw-r--r-- share/zsh/site-functions/_hkmaster")
	unit, err := os.ReadFile(filepath.Join(root, "opt/hk/lib/systemd/system/hkmaster.service"))
	hktest.Check(t, err)
	hktest.Check(t, hktest.Contains(string(unit), "\nExecStart=/opt/hk/bin/hkmaster serve"))

	if output, err := layOut("/opt/hk", "uninstall"); err != nil {
		t.Fatal(err, output)
	}
	wantFiles(t, root, "-rw------- opt/hk/bin/other")
}
