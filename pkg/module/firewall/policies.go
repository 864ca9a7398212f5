package firewall

import (
	"fmt"
	"net/netip"
	"strings"

	"github.com/hakube/hakube/pkg/internal/digest"
)

const (
	firewalldFolder = "/etc/firewalld"
	// ownName is that of the policy for the machine, and starts those of the sets and the other policy.
	ownName   = "hakube"
	podPolicy = ownName + "-pods"
	xmlStart  = "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<!-- Managed by hakube. -->\n"
)

func policyPath(name string) string { return firewalldFolder + "/policies/" + name + ".xml" }
func setName(group string) string   { return ownName + "-" + group }
func setPath(group string) string   { return firewalldFolder + "/ipsets/" + setName(group) + ".xml" }

// firewalldFiles gives policies and sets by path. Policies come before every zone, so
// no interface changes its zone. stamp changes when the files need a reload: with
// anything but the sets' addresses. It is the first policy's description.
func (r *ruleset) firewalldFiles() (files map[string]string, stamp string) {
	var input, forward strings.Builder
	for _, rule := range r.rules {
		input.WriteString(r.richRule(rule))
	}
	if r.pods.IsValid() {
		for _, end := range []string{"source", "destination"} {
			fmt.Fprintf(&forward, "  <rule family=%q><%s address=%q/><accept/></rule>\n", ipVersion(r.ipv6), end, r.pods)
		}
	}
	stamp = "hakube's openings " + digest.Of(fmt.Append(nil, input.String(), forward.String(), r.groups()))[:16]
	files = map[string]string{policyPath(ownName): policy(stamp, "HOST", input.String())}
	if forward.Len() > 0 {
		files[policyPath(podPolicy)] = policy("The pods' traffic", "ANY", forward.String())
	}
	for group, addresses := range r.sets {
		var b strings.Builder
		fmt.Fprintf(&b, "%s<ipset type=\"hash:ip\">\n  <option name=\"family\" value=%q/>\n", xmlStart, pick(r.ipv6, "inet6", "inet"))
		for _, address := range addresses {
			fmt.Fprintf(&b, "  <entry>%s</entry>\n", address)
		}
		files[setPath(group)] = b.String() + "</ipset>\n"
	}
	return files, stamp
}

func policy(description, egress, rules string) string {
	return fmt.Sprintf("%s<policy target=\"CONTINUE\" priority=\"-100\">\n  <description>%s</description>\n"+
		"  <ingress-zone name=\"ANY\"/>\n  <egress-zone name=%q/>\n%s</policy>\n", xmlStart, description, egress, rules)
}

func (r *ruleset) richRule(rule rule) string {
	start, traffic := "<rule>", fmt.Sprintf("<protocol value=%q/>", rule.Protocol)
	if rule.Group != "" {
		start = fmt.Sprintf("<rule family=%q><source ipset=%q/>", ipVersion(r.ipv6), setName(rule.Group))
	} else if rule.Network != (netip.Prefix{}) {
		start = fmt.Sprintf("<rule family=%q><source address=%q/>", ipVersion(rule.Network.Addr().Is6()), rule.Network)
	}
	if rule.Ports() != "" {
		traffic = fmt.Sprintf("<port port=%q protocol=%q/>", rule.Ports(), rule.Protocol)
	}
	return "  " + start + traffic + "<accept/></rule>\n"
}

func ipVersion(ipv6 bool) string { return pick(ipv6, "ipv6", "ipv4") }
