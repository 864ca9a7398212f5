package pkg

import (
	"os"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/state/statetest"
	"github.com/hakube/hakube/pkg/value"
)

// host is a minion whose root is its scratch folder. Its programs log their calls, and then run the script there.
type host struct {
	*statetest.Minion
	t *testing.T
}

func newHost(t *testing.T, family, script string) host {
	h := host{statetest.New(t), t}
	h.Registry = state.NewRegistry(machine(h.Dir).module())
	h.Env.Grains = value.DictOf("os_family", family)
	status, err := os.ReadFile("internal/manager/testdata/var/lib/dpkg/status")
	if err != nil {
		t.Fatal(err)
	}
	h.Write("var/lib/dpkg/status", string(status), 0o644)
	for _, name := range []string{"apt-get", "apt-cache", "apt-mark", "dpkg", "dpkg-deb", "dnf", "zypper", "rpm"} {
		h.Write("bin/"+name, "#!/bin/sh\ncd @DIR@; echo ${0##*/} \"$@\" >>calls\n"+script, 0o755)
	}
	t.Setenv("PATH", h.Path("bin"))
	return h
}

// calls gives the programs' calls since it was last asked, without their options.
func (h host) calls() string {
	text, _ := os.ReadFile(h.Path("calls"))
	_ = os.Remove(h.Path("calls"))
	var calls []string
	for line := range strings.Lines(string(text)) {
		var words []string
		for word := range strings.FieldsSeq(line) {
			if !strings.HasPrefix(word, "-") {
				words = append(words, word)
			}
		}
		if !strings.Contains(line, "--download") {
			calls = append(calls, strings.Join(words, " "))
		}
	}
	return strings.Join(calls, "; ")
}

func (h host) wantCalls(want string) {
	h.t.Helper()
	if got := h.calls(); got != want {
		h.t.Errorf("ran  %s\nwant %s", got, want)
	}
}

func (h host) returns(want, function string, words ...string) {
	h.t.Helper()
	if got, err := h.Call(h.t.Context(), function, words...); err != nil || value.Repr(got.Value) != want {
		h.t.Errorf("%s %v: got %s (%v), want %s", function, words, value.Repr(got.Value), err, want)
	}
}

func TestPlans(t *testing.T) {
	h := newHost(t, "Debian", "")
	for _, test := range [][3]string{
		{"installed", "pkgs: [mawk, 'mawk:amd64', 'libc6:i386', mawk: 1.30, mawk: 1.*, dpkg: '>=1.9, <2']", "already installed"},
		{"installed", "pkgs: []", "already installed"},
		{"installed", "name: awk, resolve_capabilities: true", "already installed"},
		{"installed", "name: dpkg, version: 1.20, allow_updates: true", "already installed"},
		{"installed", "pkgs: [none], only_upgrade: true", "already installed"},
		{"installed", "sources: [mawk: 'salt://none.deb']", "already installed"},
		{"installed", "pkgs: [libc6, old, half, dpkg: 1.3]", "install libc6, old, half, dpkg"},
		{"installed", "pkgs: [mawk, dpkg, new], hold: true", "install new; hold dpkg, new"},
		{"installed", "pkgs: [mawk: 2], hold: false", "install mawk; release mawk"},
		{"removed", "pkgs: [old, awk, none, mawk: 2]", "already absent"},
		{"removed", "pkgs: [half, mawk]", "remove half, mawk"},
		{"purged", "pkgs: [old, none]", "remove old"},
		{"held", "name: mawk, version: 1.*", "already as asked"},
		{"held", "name: dpkg, replace: true", "hold dpkg; release mawk"},
		{"unheld", "name: mawk, version: 2", "already as asked"},
		{"unheld", "all: true", "release mawk"},
	} {
		outcome := "s=would"
		if strings.Contains(test[2], "already") {
			outcome = "s=same"
		}
		if got := h.Apply("s: {pkg."+test[0]+": ["+test[1]+"]}", outcome, "test=True")[0].Comment; !strings.HasSuffix(got, test[2]) {
			t.Errorf("%s %s: %s", test[0], test[1], got)
		}
	}
	h.wantCalls("")
}

func TestBadRequests(t *testing.T) {
	h := newHost(t, "Debian", "")
	for args, reason := range map[string]string{
		"name: --force": "not a package's name", "name: curl-": "not a package's name", "name: a b": "not a package's name",
		"name: ./a.deb": "not a package's name", "name: a.rpm": "not a package's name", "pkgs: ['lib*']": "not a package's name",
		"pkgs: ['@group']": "not a package's name", "pkgs: [[b]]": "not a package's name", "pkgs: [{b: 1, c: 2}]": "one package in each",
		"version: '1 --force'": "must be a version", "version: 1, pkgs: [b]": "cannot be combined", "sources: [a]": "name: URL",
		"fromrepo: --force": "must name a repository", "enablerepo: x": "enablerepo cannot be used with apt",
		"provider: pacman": "apt, dnf or zypper", "pkg_verify: true": "pkg_verify",
	} {
		h.Refuse("s: {pkg.installed: ["+args+"]}", reason)
	}
	h.Refuse("s: {pkg.latest: [version: 1]}", "takes no versions")
	h.Refuse("s: {pkg.removed: [version: latest]}", "only for installing")
	h.wantCalls("")
}

// installs is a script under which apt-get installs whatever it is asked to, and apt-cache offers mawk and awk.
const installs = `case "$*" in
policy*) for name in mawk awk; do printf '%s:\n  Candidate: 2\n  Version table:\n     3 100\n        100 x Packages\n     2 500\n        500 x Packages\n' $name; done;;
*--download-only*) ;;
install*) for word; do case $word in [a-z]*) [ $word = install ] ||
	printf '\nPackage: %s\nStatus: install ok installed\nVersion: 2\n' ${word%=*} >>var/lib/dpkg/status;; esac; done;;
esac`

func TestListsAreFetchedOnceInARun(t *testing.T) {
	h := newHost(t, "Debian", installs)
	h.Apply("dpkg: pkg.installed\na: pkg.installed\nb: pkg.installed\nc: {pkg.installed: [refresh: true]}\n"+
		"deb file:/srv ./: {pkgrepo.managed: [refresh: false]}\nd: {pkg.installed: [refresh: false]}\ne: pkg.installed\nagain: {pkg.installed: [name: a]}",
		"dpkg=same a=changed b=changed c=changed deb file:/srv ./=changed d=changed e=changed again=same")
	h.wantCalls("apt-get update; apt-get install a; apt-get install b; apt-get update; apt-get install c; apt-get install d; apt-get update; apt-get install e")

	old := h.Path("etc/apt/sources.list")
	h.Write("var/lib/apt/lists/partial", "", 0o644)
	if info, err := os.Stat(old); err != nil || os.Chtimes(old, info.ModTime(), info.ModTime().AddDate(0, 0, -1)) != nil {
		t.Fatal(err)
	}
	h.Apply("f: {pkg.installed: [refresh: true, cache_valid_time: 1h]}", "f=changed")
	h.wantCalls("apt-get install f")
}

func TestARealPackageBeatsAVirtualOne(t *testing.T) {
	h := newHost(t, "Debian", installs)
	h.Apply("nawk: pkg.installed\nawk: {pkg.installed: [refresh: false]}", "nawk=same awk=changed")
}

func TestAHoldIsPutBackAfterAFailure(t *testing.T) {
	h := newHost(t, "Debian", `[ $1 != install ] || exit 100; `+installs)
	statetest.Contains(t, h.Apply("mawk: {pkg.installed: [version: '>=2']}", "mawk=failed")[0].Comment, "held at 1.30; set update_holds")
	h.Apply("mawk: {pkg.installed: [version: '>=2', update_holds: true, refresh: false]}", "mawk=failed")
	text, _ := os.ReadFile(h.Path("calls"))
	statetest.Contains(t, string(text), "mawk=2 ") // the candidate, and not the newest
	h.wantCalls("apt-cache policy mawk; apt-mark unhold mawk; apt-mark hold mawk")
}

func TestSuccessIsChecked(t *testing.T) {
	h := newHost(t, "Debian", `echo 'Inst dpkg [1] (1:2.0~rc1 Debian:12/stable [amd64])'`)
	h.returns("{'dpkg': '1:2.0~rc1'}", "pkg.list_upgrades")
	run := h.Apply("curl: pkg.installed\ndpkg: pkg.removed\nhalf: pkg.held\nall: pkg.uptodate", "curl=failed dpkg=failed half=failed all=failed")
	for i, names := range []string{"curl", "dpkg", "half", "dpkg, half"} {
		statetest.Contains(t, run[i].Comment, "not as asked: "+names)
	}
}

func TestOnlyTheKernelThatIsNamedIsRemoved(t *testing.T) {
	h := newHost(t, "RedHat", `case $1 in --eval) echo x86_64 /rpm;; --query) printf 'kernel x86_64 6.10-1\nkernel x86_64 6.9-1\nglibc i686 2-1\n';; esac`)
	h.returns("{'kernel.x86_64': '6.9-1,6.10-1', 'glibc': '', 'glibc.i686': '2-1'}", "pkg.version", "kernel.x86_64", "glibc", "glibc.i686")
	h.calls()
	h.Apply("s: {pkg.removed: [pkgs: [kernel: 6.9, glibc.i686: 2]]}", "s=failed")
	statetest.Contains(t, h.calls(), "; dnf remove kernel-6.9-1 glibc-2-1.i686;")
}

func TestChoiceOfManager(t *testing.T) {
	h := newHost(t, "Debian", "")
	// Only RPM takes a version with no release for the same.
	h.returns("-1", "pkg.version_cmp", "1.30", "1.30-1")
	h.returns("0", "pkg.version_cmp", "1.30", "1.30-1", "provider=zypper")
	h.SetPillar("providers: {pkg: yumpkg}")
	h.returns("0", "pkg.version_cmp", "1.30", "1.30-1")
	h.returns("-1", "pkg.version_cmp", "1.30", "1.30-1", "provider=[pkg: aptpkg]")
	h.Env.Pillar, h.Env.Grains = nil, value.DictOf("os_family", "Arch")
	h.returns("0", "pkg.version_cmp", "1.30", "1.30-1")
	if err := os.RemoveAll(h.Path("bin")); err != nil {
		t.Fatal(err)
	}
	statetest.Contains(t, h.Apply("a: pkg.installed", "a=failed")[0].Comment, "Arch", "none of apt, dnf and zypper")
}
