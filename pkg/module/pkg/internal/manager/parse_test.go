package manager

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
)

const policy = `mawk:
  Installed: 1.30
  Candidate: 2:1-1
  Version table:
     3 -1
        500 http://a.test next/main amd64 Packages
     2:1-1 500 (phased 10%)
        500 http://a.test stable/main amd64 Packages
        500 file:/srv/repo ./ Packages
 *** 1.30 100
        100 /var/lib/dpkg/status
awk:
  Installed: (none)
  Candidate: (none)
  Version table:
`

const simulation = `Calculating upgrade...
Remv gone [1]
Inst mawk [1.30] (1:2.0~rc1 Debian:12/stable, Debian-Security:12/stable-security [amd64]) []
Inst linux-image-6.1.0-9-amd64 (6.1.27-1 Debian:12/stable [amd64])
Conf mawk (1:2.0~rc1 Debian:12/stable [amd64])`

const transaction = `Dependencies resolved.
================================================================================
 Package          Arch         Version               Repository            Size
================================================================================
Upgrading:
 app              noarch       3:2-1                 r                    6.5 k
     replacing  base.noarch 1-1
Installing dependencies:
 a-name-that-is-longer-than-its-column
                  i686         6-1.el9               r                    120 M
Removing:
 kernel           x86_64       5-1                   @r                     0
Skipping packages with broken dependencies:
 broken           noarch       2-1                   r                    6.5 k

Transaction Summary
`

const (
	rpms = "gpg-pubkey (none) 1-1\nvim x86_64 2:9-1 vim vi config(vim)\nlibc i686 0:2-1\n"
	// versionlock's two forms, an exclusion, and the form of dnf 5.
	versionLockList = "# Added lock on Mon-1-2\nvim-enhanced-2:9.0-1.el9.*\n0:bash-5-1.*\n!bad-0:1-1.*\n[[packages]]\nname = \"curl\"\n"
	zyppLocks       = "\ntype: package\nmatch_type: glob\nsolvable_name: app\n\ntype: patch\nsolvable_name: p\n\nsolvable_name: any"
	solvables       = `<?xml version='1.0'?><stream><message type="info">Loading</message><install-summary>
<to-upgrade><solvable type="package" name="app" edition="3:2-1" arch="noarch"><description>x</description></solvable></to-upgrade>
<to-remove><solvable type="package" name="base" edition="1-1" arch="noarch"/></to-remove></install-summary>
<solvable-list><solvable name="lib" kind="package" edition="2-1" arch="x86_64" repository="r"/>
<solvable name="lib" kind="srcpackage" edition="2-1" arch="noarch" repository="r"/>
<solvable name="lib" kind="package" edition="1-1" arch="x86_64" repository="(System Packages)"/></solvable-list></stream>`
)

// parsers print what they read.
var parsers = map[string]func(string) any{
	policy:          func(text string) any { return parsePolicy(text) },
	simulation:      func(text string) any { return parseSimulation(text) },
	transaction:     func(text string) any { return parseTransaction(text) },
	rpms:            func(text string) any { return *parseRPMs(text, "x86_64") },
	versionLockList: func(text string) any { return parseVersionLocks(text) },
	zyppLocks:       func(text string) any { return parseLocks(text) },
	"Last check: now\noffer a noarch 0:1-1\n\n": func(text string) any { return parseQuery(text) },
	solvables: func(text string) any {
		listed, _ := parseSolvables(text, "to-upgrade", "solvable-list")
		return listed
	},
}

func TestParsers(t *testing.T) {
	for text, want := range map[string]string{
		policy:          "map[mawk:{[3 2:1-1] 2:1-1}]",
		simulation:      "map[linux-image-6.1.0-9-amd64:6.1.27-1 mawk:1:2.0~rc1]",
		transaction:     "[{app noarch 3:2-1} {a-name-that-is-longer-than-its-column i686 6-1.el9}]",
		rpms:            "{map[libc.i686:{2-1 3} vim:{2:9-1 3}] map[vi:true] map[] 1 .x86_64}",
		versionLockList: "[vim-enhanced bash curl]",
		zyppLocks:       "[app any]",
		solvables:       "[{app noarch 3:2-1} {lib x86_64 2-1}]",
	} {
		if got := fmt.Sprint(parsers[text](text)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// FuzzOutput checks that no text makes a parser panic or answer in two ways.
func FuzzOutput(f *testing.F) {
	for text := range parsers {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range parsers {
			if first := parse(text); !reflect.DeepEqual(first, parse(text)) {
				t.Errorf("%v is not read again", first)
			}
		}
		for _, l := range append(parseTransaction(text), parseQuery(text)...) {
			if l.name == "" || !strings.Contains(text, l.name) || !strings.Contains(text, l.version) {
				t.Errorf("got %q", l)
			}
		}
	})
}

func FuzzParseStatus(f *testing.F) {
	status, _ := os.ReadFile("testdata/var/lib/dpkg/status")
	f.Add(string(status))
	f.Fuzz(func(t *testing.T, text string) {
		if crlf := parseStatus(strings.ReplaceAll(text, "\n", "\r\n")); !reflect.DeepEqual(parseStatus(text), crlf) {
			t.Errorf("CRLF reads as %v", crlf)
		}
	})
}

// The files are what dnf 4.14 and zypper 1.14 wrote about one upgrade.
func TestRecordedOutput(t *testing.T) {
	const upgrade = "[{hk-app noarch 3:2-1} {hk-kernel-with-a-name-that-is-longer-than-any-column-of-a-table-should-be noarch 6-1}]"
	read := func(name string) string { return contents("testdata/recorded", name) + "\n" }
	updates, err1 := parseSolvables(read("zypper-update.xml"), "to-install", "to-upgrade")
	offers, err2 := parseSolvables(read("zypper-search.xml"), "solvable-list")
	got := fmt.Sprintln(parseTransaction(read("dnf-upgrade.txt")), updates, offers, parseLocks(read("locks")), err1, err2)
	if got != upgrade+" "+upgrade+" [{hk-app noarch 3:2-1} {hk-app noarch 1-1}] [hk-app] <nil> <nil>\n" {
		t.Errorf("got %s", got)
	}
}
