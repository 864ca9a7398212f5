package grains

import (
	"io/fs"
	"net/netip"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

// entries returns the words of each line that has at least two, without comments.
func entries(text string) (lines [][]string) {
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		if words := strings.Fields(line); len(words) >= 2 {
			lines = append(lines, words)
		}
	}
	return lines
}

// addNames takes the domain from the node's name, or else from its entry in the hosts file. The name's addresses are
// those of that file, or else the outward ones.
func addNames(grains *value.Dict, root fs.FS, nodename string, outward []netip.Addr) {
	fqdn, hosts := nodename, entries(read(root, "etc/hosts"))
	for _, names := range hosts {
		if !strings.Contains(fqdn, ".") && slices.Contains(names[2:], nodename) && strings.HasPrefix(names[1], nodename+".") {
			fqdn = names[1]
		}
	}
	var listed []netip.Addr
	for _, names := range hosts {
		if address, err := netip.ParseAddr(names[0]); err == nil && slices.Contains(names[1:], fqdn) && !slices.Contains(listed, address) {
			listed = append(listed, address)
		}
	}
	if len(listed) == 0 {
		listed = outward
	}
	host, domain, _ := strings.Cut(fqdn, ".")
	value.Merge(grains, value.DictOf(
		"nodename", nodename, "localhost", nodename, "host", host, "domain", domain, "fqdn", fqdn,
		"fqdn_ip4", texts(listed, netip.Addr.Is4), "fqdn_ip6", texts(listed, netip.Addr.Is6),
	))
}

// resolver describes the real name servers, not systemd-resolved's stub.
func resolver(root fs.FS) *value.Dict {
	var servers []netip.Addr
	var domain string
	var search, options []string
	for _, words := range entries(read(root, "run/systemd/resolve/resolv.conf", "etc/resolv.conf")) {
		switch words[0] {
		case "nameserver":
			if address, err := netip.ParseAddr(words[1]); err == nil {
				servers = append(servers, address)
			}
		case "domain":
			domain = words[1]
		case "search":
			search = words[1:]
		case "options":
			options = append(options, words[1:]...)
		}
	}
	return value.DictOf(
		"nameservers", texts(servers, netip.Addr.IsValid),
		"ip4_nameservers", texts(servers, netip.Addr.Is4), "ip6_nameservers", texts(servers, netip.Addr.Is6),
		"domain", domain, "search", value.Strings(search), "options", value.Strings(options),
	)
}
