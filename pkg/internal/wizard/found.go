package wizard

import (
	"encoding/json"
	"net/netip"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/inventory"
)

// Found is what a host says of itself. Every field has been checked as an answer would be.
type Found struct {
	Hostname string
	// Held are its addresses, and Address the one for the cluster, if that is plain.
	Held    []string
	Address string
	// Public are those of Held that are, and the address or DNS name that it was reached by.
	Public []string
	// Enrolled tells that its minion said so.
	Enrolled bool
}

// Script prints what FromScript reads. It asks the host's kernel alone: "route get" sends nothing.
const Script = `PATH=$PATH:/usr/sbin:/sbin
echo "name $(uname -n)"
ip -o addr show up scope global | sed 's/^/held /'
echo "route $(ip -o route get 203.0.113.1 2>/dev/null || ip -o route get 2001:db8:ffff::1 2>/dev/null)"
echo "ssh $SSH_CONNECTION"`

// FromScript reads Script's output on a host that ssh reached by way of target.
func FromScript(output string, target inventory.SSH) Found {
	var hostname, routed, connected string
	var held []string
	for line := range strings.Lines(output) {
		switch words := strings.Fields(line); {
		case len(words) < 2:
		case words[0] == "name":
			hostname = words[1]
		case words[0] == "held" && !slices.Contains(words, "temporary"):
			address, _, _ := strings.Cut(after(words, "inet", "inet6"), "/")
			held = append(held, address)
		case words[0] == "route":
			routed = after(words, "src")
		case words[0] == "ssh" && len(words) == 5:
			connected = words[3]
		}
	}
	found := newFound(hostname, held, routed, connected)
	reached, err := inventory.ParseName(target.Host)
	address, notAddress := netip.ParseAddr(reached)
	switch {
	case err != nil:
	case slices.Contains(found.Held, reached):
		// The user has named the network, unless this is only the way in from outside.
		if !isPublic(address) || found.Address == "" {
			found.Address = reached
		}
	case target.Jump != "":
	case notAddress != nil && strings.Contains(reached, "."), address.IsGlobalUnicast():
		found.Public = append(found.Public, reached)
	}
	return found
}

// FromGrains reads the grains of an enrolled minion, in JSON.
func FromGrains(encoded []byte) (Found, error) {
	var grains struct {
		FQDN       string
		IPv4, IPv6 []string
		Named      []string `json:"fqdn_ip4"`
	}
	err := json.Unmarshal(encoded, &grains)
	found := newFound(grains.FQDN, slices.Concat(grains.IPv4, grains.IPv6), grains.Named...)
	found.Enrolled = true
	return found, err
}

// newFound takes as the address the first of candidates that is held, or else the only one.
func newFound(hostname string, held []string, candidates ...string) (found Found) {
	found.Hostname, _ = inventory.ParseName(hostname) // what is no name is not shown
	for _, text := range held {
		if address, err := inventory.ParseAddress(text); err == nil && !slices.Contains(found.Held, address) {
			if found.Held = append(found.Held, address); isPublic(netip.MustParseAddr(address)) {
				found.Public = append(found.Public, address)
			}
		}
	}
	if i := slices.IndexFunc(candidates, func(c string) bool { return slices.Contains(found.Held, c) }); i >= 0 {
		found.Address = candidates[i]
	} else if len(found.Held) == 1 {
		found.Address = found.Held[0]
	}
	return found
}

// sharedSpace is private in all but name: carriers and overlay networks use it.
var sharedSpace = netip.MustParsePrefix("100.64.0.0/10")

func isPublic(address netip.Addr) bool {
	return address.IsGlobalUnicast() && !address.IsPrivate() && !sharedSpace.Contains(address)
}

// after gives the word that follows one of keys.
func after(words []string, keys ...string) string {
	if i := slices.IndexFunc(words, func(word string) bool { return slices.Contains(keys, word) }); i >= 0 && i+1 < len(words) {
		return words[i+1]
	}
	return ""
}
