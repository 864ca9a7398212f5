package firewall

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/internal/opening"
)

const table = "inet hakube"

// dropScript succeeds whether or not the table is there.
const dropScript = "add table " + table + "\ndelete table " + table + "\n"

// script replaces our table, and no other, in one transaction. Where firewalld
// decides what is closed, the table drops nothing but strangers' traffic to etcd.
func (r *ruleset) script(delegated bool) string {
	var b strings.Builder
	fmt.Fprintf(&b, "# Managed by hakube.\n%s\ntable %s {\n", dropScript, table)
	for _, group := range r.groups() {
		fmt.Fprintf(&b, "\tset %s {\n\t\ttype %s\n", group, pick(r.ipv6, "ipv6_addr", "ipv4_addr"))
		if len(r.sets[group]) > 0 {
			b.WriteString("\t\telements = {\n")
			for _, address := range r.sets[group] {
				fmt.Fprintf(&b, "\t\t\t%s,\n", address)
			}
			b.WriteString("\t\t}\n")
		}
		b.WriteString("\t}\n\n")
	}
	chain := func(hook, policy string, rules []string) {
		fmt.Fprintf(&b, "\tchain %s {\n\t\ttype filter hook %[1]s priority 0; policy %s;\n\t\t%s\n\t}\n", hook, policy, strings.Join(rules, "\n\t\t"))
	}
	chain("input", pick(delegated, "accept", "drop"), r.input())
	if r.trusted {
		b.WriteString("\n")
		chain("forward", "accept", []string{fmt.Sprintf(`%[1]s daddr @%[2]s %[1]s saddr != @%[2]s %[3]s comment "pods would reach etcd under our address"`,
			family(r.ipv6), opening.Members, dropEtcd)})
	}
	return b.String() + "}\n"
}

// dropEtcd spares replies, whose port may be any.
var dropEtcd = fmt.Sprintf("tcp dport %d-%d ct direction original drop", etcdClientPort, etcdPeerPort)

// input judges etcd's ports before it lets known connections on, so that a removed machine is cut off at once.
func (r *ruleset) input() []string {
	var forEtcd, others []string
	for _, rule := range r.rules {
		if rule.forEtcd() {
			forEtcd = append(forEtcd, r.accept(rule))
		} else {
			others = append(others, r.accept(rule))
		}
	}
	if r.member {
		forEtcd = append(forEtcd, dropEtcd+` comment "etcd is closed to all others"`)
	}
	return slices.Concat([]string{`iif "lo" accept comment "loopback"`}, forEtcd, []string{
		`ct state established,related accept comment "known connections"`,
		// The kernel tracks nothing until a rule asks. It resets whatever of this belongs to no connection.
		`ct state new tcp flags & syn == 0 accept comment "connections older than the table"`,
		`meta l4proto { 1, 2, 58 } accept comment "ICMP, IGMP and ICMPv6"`,
		`meta nfproto ipv4 udp sport 67 udp dport 68 accept comment "DHCP"`,
		`ip6 daddr fe80::/10 udp dport 546 accept comment "DHCPv6"`,
	}, others)
}

func (r *ruleset) accept(rule rule) string {
	source, traffic := "", "meta l4proto "+rule.Protocol
	if rule.Group != "" {
		source = fmt.Sprintf("%s saddr @%s ", family(r.ipv6), rule.Group)
	} else if rule.Network != (netip.Prefix{}) {
		source = fmt.Sprintf("%s saddr %s ", family(rule.Network.Addr().Is6()), rule.Network)
	}
	if rule.Ports() != "" {
		traffic = rule.Protocol + " dport " + rule.Ports()
	}
	return fmt.Sprintf("%s%s accept comment %q", source, traffic, rule.purpose)
}

func family(ipv6 bool) string { return pick(ipv6, "ip6", "ip") }

func pick(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}
