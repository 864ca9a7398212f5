package filter

import (
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/value"
)

// parseAddress reads an address with or without a prefix length or netmask, and gives its canonical text.
// An address alone has the longest prefix; the prefix of anything else is not valid.
func parseAddress(text string) (netip.Prefix, string) {
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return prefix, prefix.String()
	}
	host, netmask, masked := strings.Cut(text, "/")
	address, _ := netip.ParseAddr(host)
	if !masked {
		return netip.PrefixFrom(address, address.BitLen()), address.String()
	}
	mask, _ := netip.ParseAddr(netmask)
	ones, bits := net.IPMask(mask.AsSlice()).Size()
	if bits != 32 || !address.Is4() {
		return netip.Prefix{}, ""
	}
	prefix := netip.PrefixFrom(address, ones)
	return prefix, prefix.String()
}

func within(ranges string) func(netip.Addr) bool {
	return func(address netip.Addr) bool {
		return slices.ContainsFunc(strings.Fields(ranges), func(r string) bool { return netip.MustParsePrefix(r).Contains(address) })
	}
}

// isPrivate is as wide as Python's: whatever is not globally reachable.
var isPrivate = within("0.0.0.0/8 10.0.0.0/8 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/29 192.0.0.170/31 192.0.2.0/24 " +
	"192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 ::/127 ::ffff:0:0/96 100::/64 2001::/23 2001:db8::/32 " +
	"fc00::/7 fe80::/10")

// addressKind returns the test that one of Salt's options names, or nil.
func addressKind(option string) func(netip.Addr) bool {
	switch strings.TrimSpace(option) {
	case "private":
		return isPrivate
	case "public", "global":
		return func(address netip.Addr) bool { return !isPrivate(address) }
	case "link-local", "link_local", "linklocal", "ll":
		return netip.Addr.IsLinkLocalUnicast
	case "loopback", "lo":
		return netip.Addr.IsLoopback
	case "multicast":
		return netip.Addr.IsMulticast
	case "site-local", "site_local", "sl":
		return within("fec0::/10")
	case "unspecified":
		return netip.Addr.IsUnspecified
	}
	return nil
}

// withOptions takes the argument "options", and narrows inFamily by it.
func withOptions(c *py.Call, inFamily func(netip.Addr) bool) func(netip.Addr) bool {
	var kinds []func(netip.Addr) bool
	for option := range strings.FieldsFuncSeq(c.TextOr("options", ""), func(r rune) bool { return r == ',' }) {
		kind := addressKind(option)
		if kind == nil {
			c.Fail("the options are private, public, global, link-local, loopback, multicast, site-local and unspecified")
		}
		kinds = append(kinds, kind)
	}
	return func(address netip.Addr) bool {
		c.Step(2 + 40*len(kinds))
		return inFamily(address) && !slices.ContainsFunc(kinds, func(is func(netip.Addr) bool) bool { return !is(address) })
	}
}

func isAddress(inFamily func(netip.Addr) bool) filter {
	return func(c *py.Call, v Value) Value {
		prefix, _ := parseAddress(c.Str(v))
		return withOptions(c, inFamily)(prefix.Addr())
	}
}

func addresses(inFamily func(netip.Addr) bool) filter {
	return func(c *py.Call, v Value) Value {
		return eachAddress(c, v, withOptions(c, inFamily), func(_ netip.Prefix, text string) Value { return text })
	}
}

// eachAddress converts the wanted addresses of a list, those of IPv4 first, or one address. Anything else gives None.
func eachAddress(c *py.Call, v Value, wanted func(netip.Addr) bool, convert func(netip.Prefix, string) Value) Value {
	var four, six []Value
	for _, item := range c.Items(sequence(c, v)) {
		switch prefix, text := parseAddress(c.Str(item)); {
		case !wanted(prefix.Addr()):
		case !isContainer(v):
			return convert(prefix, text)
		case prefix.Addr().Is4():
			four = append(four, convert(prefix, text))
		default:
			six = append(six, convert(prefix, text))
		}
	}
	if !isContainer(v) {
		return nil
	}
	return value.NewList(append(four, six...)...)
}

// ipWrap puts brackets round an IPv6 address, or round each one in a list.
func ipWrap(c *py.Call, v Value) Value {
	wrap := func(v Value) Value {
		text := c.Str(v)
		if prefix, _ := parseAddress(text); !prefix.Addr().Is6() {
			return v
		}
		host, bits, hasBits := strings.Cut(text, "/")
		if hasBits {
			return "[" + host + "]/" + bits
		}
		return "[" + host + "]"
	}
	if _, ok := py.AsSequence(v); !ok {
		return wrap(v)
	}
	items := c.Items(v)
	for i, item := range items {
		items[i] = wrap(item)
	}
	return value.NewList(items...)
}
