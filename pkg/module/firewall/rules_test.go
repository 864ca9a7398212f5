package firewall

import (
	"encoding/xml"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/internal/opening"
	"github.com/hakube/hakube/pkg/state/statetest"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// cluster has a node for each list of roles, from n1 at 10.0.0.1.
func cluster(roles ...string) *hakubev1.ClusterMap {
	c := &hakubev1.ClusterMap{Settings: &hakubev1.ClusterSettings{PodCidr: "10.244.0.0/16"}, Etcd: &hakubev1.EtcdFounding{}}
	for i, list := range roles {
		c.Nodes = append(c.Nodes, &hakubev1.ClusterNode{Id: fmt.Sprint("n", i+1), Address: fmt.Sprint("10.0.0.", i+1), Roles: strings.Fields(list)})
	}
	return c
}

func rules(t *testing.T, c *hakubev1.ClusterMap, id string, texts ...string) *ruleset {
	t.Helper()
	var open []opening.Opening
	for _, text := range texts {
		o, err := opening.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		open = append(open, o)
	}
	r, err := derive(c, id, map[string][]opening.Opening{"test": open}, []uint16{7443})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestEtcdIsOpenedOnlyByName(t *testing.T) {
	c := cluster("etcd kube-master", "kube-master", "kube-minion", "kube-minion", "etcd")
	c.Etcd.Learner = "n4"
	r := rules(t, c, "n1", "1-65535/tcp", "2380/tcp from members", "2379/tcp from masters")
	if got := fmt.Sprint(r.sets); got != "map[masters:[10.0.0.1 10.0.0.2] members:[10.0.0.1 10.0.0.4 10.0.0.5]]" {
		t.Errorf("the sets are %s", got)
	}
	for _, delegated := range []bool{false, true} {
		rest := r.script(delegated)
		for _, part := range []string{"@members tcp dport 2380 accept", "@masters tcp dport 2379 accept", "2379-2380 ct direction original drop", "established", "1-65535 accept"} {
			var found bool
			if _, rest, found = strings.Cut(rest, part); !found {
				t.Fatalf("%q is missing or out of order in\n%s", part, r.script(delegated))
			}
		}
		if strings.Contains(r.script(delegated), "policy drop") == delegated || strings.Contains(r.script(delegated), "flush") {
			t.Errorf("got\n%s", r.script(delegated))
		}
	}
	for id, want := range map[string]bool{"n1": true, "n2": true, "n3": false, "n5": false} {
		if got := strings.Contains(rules(t, c, id).script(false), "hook forward"); got != want {
			t.Errorf("%s keeps its pods from etcd: %t", id, got)
		}
	}
}

func TestANewNodeChangesOnlyASet(t *testing.T) {
	before := rules(t, cluster("kube-master"), "n1", "8472/udp from nodes", "6444/tcp from pods", "vrrp from balancers", "22/tcp from fd00::/8")
	after := rules(t, cluster("kube-master", "kube-minion"), "n1", "8472/udp from nodes", "6444/tcp from pods", "vrrp from balancers", "22/tcp from fd00::/8")
	if got := strings.Replace(after.script(false), "\t\t\t10.0.0.2,\n", "", 1); got != before.script(false) {
		t.Errorf("got\n%s", after.script(false))
	}
	statetest.Contains(t, after.script(false), "ip saddr 10.244.0.0/16 tcp dport 6444", "ip saddr @balancers meta l4proto 112", "ip6 saddr fd00::/8 tcp dport 22")
	was, oldStamp := before.firewalldFiles()
	is, stamp := after.firewalldFiles()
	for path, text := range is {
		if err := xml.Unmarshal([]byte(text), new(struct{})); err != nil || (text != was[path]) != (path == setPath("nodes")) {
			t.Errorf("%s: %v\n%s", path, err, text)
		}
	}
	if _, other := rules(t, cluster("kube-master"), "n1", "80/tcp").firewalldFiles(); stamp != oldStamp || stamp == other {
		t.Errorf("the stamps are %s, %s and %s", oldStamp, stamp, other)
	}
}

// listing is spelt as nft lists a table, not as our script has it.
const listing = `table inet hakube {
	set members {
		type ipv4_addr
		elements = { 10.0.0.3, 10.0.0.1,
			     10.0.0.2 }
	}

	chain input {
		type filter hook input priority filter; policy drop;
		iif "lo" accept comment "loopback"
		ip saddr @members tcp dport 2380 accept comment "test"
		tcp dport 2379-2380 ct direction original drop comment "etcd is closed to all others"
		ct state established,related accept comment "known connections"
		ct state new tcp flags ! syn accept comment "connections older than the table"
		meta l4proto { icmp, igmp, ipv6-icmp } accept comment "ICMP, IGMP and ICMPv6"
		meta nfproto ipv4 udp sport 67 udp dport 68 accept comment "DHCP"
		ip6 daddr fe80::/10 udp dport 546 accept comment "DHCPv6"
		tcp dport 7443 accept comment "hkmaster"
	}
}
`

func TestDriftOfTheLiveTableShows(t *testing.T) {
	want := outline(rules(t, cluster("etcd", "etcd", "etcd"), "n1", "2380/tcp from members").script(false))
	if got := outline(listing); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for old, edit := range map[string]string{
		"10.0.0.3": "10.0.0.4", "policy drop": "policy accept", "\t\tiif": "\t\taccept\n\t\tiif", "\tset": "\tflags dormant\n\tset",
		"\t\ttcp dport 7443 accept comment \"hkmaster\"\n": "", listing: "",
	} {
		if slices.Equal(outline(strings.Replace(listing, old, edit, 1)), want) {
			t.Errorf("%q in place of %q goes unseen", edit, old)
		}
	}
}

func FuzzOutline(f *testing.F) {
	f.Add(listing)
	f.Fuzz(func(t *testing.T, text string) {
		if !slices.Equal(outline(text), outline(text+"\n\n\t}\n")) {
			t.Error("a closing brace changes the outline")
		}
	})
}

func TestTheMastersPorts(t *testing.T) {
	m := statetest.New(t)
	t.Setenv("PATH", "/bin")
	want := func(saved, ports string) {
		t.Helper()
		if got := fmt.Sprint(masterPorts(m.Dir, saved)); got != ports {
			t.Errorf("got %s, want %s", got, ports)
		}
	}
	want(listing, "[]")
	m.Write("bin/hkmaster", "", 0o755)
	want(listing, "[7443]")

	m.Write("proc/net/tcp", "0: 0100007F:1F90 0:0 0A 0 0 0 0 0 1\n0: 00000000:0016 0:0 0A 0 0 0 0 0 2\n0: 0100000A:0050 0:0 01 0 0 0 0 0 3\n", 0o644)
	m.Write("proc/net/tcp6", "0: 00000000000000000000000000000000:2328 0:0 0A 0 0 0 0 0 4\n0: 00000000000000000000000001000000:2329 0:0 0A 0 0 0 0 0 5\n", 0o644)
	for process, inodes := range map[string]string{"7 hkmaster": "1345", "8 sshd": "2"} {
		pid, name, _ := strings.Cut(process, " ")
		m.Write("proc/"+pid+"/comm", name+"\n", 0o644)
		m.Write("proc/"+pid+"/fd/0", "", 0o644)
		for _, inode := range strings.Split(inodes, "") {
			if err := os.Symlink("socket:["+inode+"]", m.Path("proc/"+pid+"/fd/"+inode)); err != nil {
				t.Fatal(err)
			}
		}
	}
	want(listing, "[9000]")
	want(listing+strings.ReplaceAll(listing, "7443", "7422"), "[7422 7443 9000]")
}
