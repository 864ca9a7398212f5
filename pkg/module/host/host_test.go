package host

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/state/statetest"
)

func newMinion(t *testing.T, hosts string) *statetest.Minion {
	m := statetest.New(t, Module())
	m.SetPillar("hosts.file: '@DIR@/hosts'")
	m.Write("hosts", hosts, 0o644)
	return m
}

func TestOnlyTheNamedEntriesChange(t *testing.T) {
	m := newMinion(t, "# db is ours\n127.0.0.1   localhost\n10.0.0.21 db old # rack 4\n10.0.0.9 gone\n10.0.0.91 gone\n0:0::1  six")
	const text = `
db: {host.present: [ip: [10.0.0.2, "fd00::2"], clean: true]}
SIX: {host.present: [ip: "::1"]}
gone: {host.absent: [ip: 10.0.0.9]}
`
	m.Apply(text, "db=changed SIX=same gone=changed")
	m.WantFile("hosts", "# db is ours\n127.0.0.1   localhost\n10.0.0.21\told # rack 4\n10.0.0.91 gone\n0:0::1  six\n10.0.0.2\tdb\nfd00::2\tdb\n")
	m.Apply(text, "db=same SIX=same gone=same")
}

func TestTextCannotAddLines(t *testing.T) {
	m := newMinion(t, "")
	m.Refuse(`a: {host.present: [name: "a\n10.0.0.1 b", ip: 10.0.0.2]}`, "one host name")
	m.Refuse(`a: {host.present: [ip: "fe80::1%x\n10.0.0.1"]}`, "must be an IP address")
}

func FuzzHosts(f *testing.F) {
	f.Add("10.0.0.1 a name # c\r\n::1 NAME")
	f.Fuzz(func(t *testing.T, text string) {
		ip := address{netip.MustParseAddr("10.0.0.1")}
		added := with(text, "name", ip)
		if !strings.HasPrefix(added, text) || with(added, "name", ip) != added {
			t.Errorf("adding to %q gives %q", text, added)
		}
		if removed := without(added, "name", func(a address) bool { return a == ip }); with(removed, "name", ip) == removed {
			t.Errorf("the name is still in %q", removed)
		}
	})
}

func TestOnlyAndComment(t *testing.T) {
	m := statetest.New(t, Module())
	m.SetPillar("hosts.file: '@DIR@/hosts'")
	m.Write("hosts", "10.0.0.1 a\n# mine\n10.0.0.1 b\n10.0.0.2 gone\n", 0o644)
	const text = `
10.0.0.1: {host.only: [hostnames: [b, c]]}
10.0.0.2: {host.only: [hostnames: []]}
d: {host.present: [ip: 10.0.0.3, comment: the database]}
`
	m.Apply(text, "10.0.0.1=changed 10.0.0.2=changed d=changed")
	m.WantFile("hosts", "10.0.0.1\t\tb c\n# mine\n10.0.0.3\td # the database\n")
	m.Apply(text, "10.0.0.1=same 10.0.0.2=same d=same")
}
