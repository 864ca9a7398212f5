package wizard

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/inventory"
)

const twoNetworks = `name Node-1
held 2: eth0    inet 198.51.100.7/24 brd 198.51.100.255 scope global eth0\       valid_lft forever
held 2: eth0    inet6 2001:db8::99/64 scope global temporary dynamic \       valid_lft 100sec
held 3: eth1    inet 10.0.0.7/24 scope global eth1\       valid_lft forever
held 4: tun0    inet 100.64.0.7/32 scope global tun0\       valid_lft forever
route 203.0.113.1 via 198.51.100.1 dev eth0 src 198.51.100.7 uid 0 \    cache
ssh 10.0.0.2 50000 10.0.0.7 22
`

func TestWhatIsFoundOnAHost(t *testing.T) {
	for target, want := range map[inventory.SSH]string{
		{Host: "n1"}:                            "198.51.100.7 [198.51.100.7]",
		{Host: "10.0.0.7"}:                      "10.0.0.7 [198.51.100.7]",
		{Host: "203.0.113.9"}:                   "198.51.100.7 [198.51.100.7 203.0.113.9]",
		{Host: "N1.example.com"}:                "198.51.100.7 [198.51.100.7 n1.example.com]",
		{Host: "127.0.0.1", Port: 2222}:         "198.51.100.7 [198.51.100.7]",
		{Host: "n1.inner.example", Jump: "via"}: "198.51.100.7 [198.51.100.7]",
	} {
		if found := FromScript(twoNetworks, target); fmt.Sprint(found.Address, " ", found.Public) != want || found.Hostname != "node-1" || len(found.Held) != 3 {
			t.Errorf("by way of %v: %+v", target, found)
		}
	}
}

func TestGrainsGiveAnAddressOnlyIfItIsPlain(t *testing.T) {
	for grains, want := range map[string]string{
		`{"ipv4": ["10.0.0.7", "127.0.0.1"], "ipv6": ["fe80::1"], "fqdn_ip4": ["127.0.1.1"]}`: "10.0.0.7",
		`{"ipv4": ["10.0.0.7", "172.17.0.1"], "fqdn_ip4": ["172.17.0.1"]}`:                    "172.17.0.1",
		`{"ipv4": ["10.0.0.7", "172.17.0.1"], "fqdn_ip4": ["127.0.1.1"]}`:                     "",
	} {
		if found, err := FromGrains([]byte(grains)); err != nil || found.Address != want {
			t.Errorf("%s: %+v, %v", grains, found, err)
		}
	}
}

func FuzzFromScript(f *testing.F) {
	f.Add(twoNetworks, "n1")
	f.Add("name \x1b[2J\nheld inet\nroute src", "::1")
	f.Fuzz(func(t *testing.T, output, host string) {
		found := FromScript(output, inventory.SSH{Host: host})
		if all := found.Hostname + found.Address + strings.Join(append(found.Held, found.Public...), ""); strings.Trim(all, "abcdefghijklmnopqrstuvwxyz0123456789.:-") != "" {
			t.Errorf("%+v", found)
		}
	})
}
