package states

import (
	"slices"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

const firewallOn = "machine: {firewall: {enabled: true}}"

func (n node) state(module string) *sls.State {
	if i := slices.IndexFunc(n.states, func(s *sls.State) bool { return s.Module == module }); i >= 0 {
		return n.states[i]
	}
	return nil
}

// openings lists what a node's firewall lets in, sorted.
func (n node) openings() string {
	open, _ := n.state("firewall").Args.Get("open")
	var all []string
	for _, list := range open.(*value.Dict).All() {
		for _, item := range list.(*value.List).Items {
			all = append(all, value.Str(item))
		}
	}
	slices.Sort(all)
	return strings.Join(all, ", ")
}

func TestTheFirewallOpensWhatTheRolesNeed(t *testing.T) {
	const ofNodes = "10250/tcp from nodes, 10250/tcp from pods, 22/tcp, 30000-32767/sctp, 30000-32767/tcp, 30000-32767/udp"
	c := planned(t, "e1 m1 w1", firewallOn)
	want(t, "a member's", c.render("e1").openings(), "22/tcp, 2379/tcp from masters, 2379/tcp from members, 2380/tcp from members")
	want(t, "a master's", c.render("m1").openings(), ofNodes+", 6443/tcp, 6444/tcp from nodes, 6444/tcp from pods, 8472/udp from nodes")
	want(t, "a worker's, when its peers change", c.render("w1", "hakube.peers").openings(), ofNodes+", 8472/udp from nodes")

	c = planned(t, "m1 w1", firewallOn, "{network: {plugin: host-gw}, machine: {firewall: {allow: []}}}",
		"kubernetes: {extra_args: {kube-apiserver: {service-node-port-range: 20000+100}}}")
	want(t, "other settings", c.render("w1").openings(), "10250/tcp from nodes, 10250/tcp from pods, 20000-20100/sctp, 20000-20100/tcp, 20000-20100/udp")

	c.Node("w1").Roles = []string{"lb"}
	value.Merge(c.pillar, parse("{ingress: {ports: {80: 30080}}, dex: {enabled: true}, api: {lb: {stats: {enabled: true}}}}"))
	want(t, "a balancer's", c.render("w1", "hakube.firewall").openings(), "32000/tcp, 80/tcp, 8404/tcp, 8443/tcp, vrrp from balancers")
}

func TestMachinesAreLeftAloneByDefault(t *testing.T) {
	n := planned(t, "m1").render("m1")
	want(t, "states for a firewall or a disk", n.state("firewall") != nil || n.state("disk") != nil, "false")
	n.holds("/etc/hk/containerd/config.toml", "!configs")
	want(t, "the firewall, held", planned(t, "m1", firewallOn).render("m1", "kube-apiserver", "hakube.firewall.untouched").state("firewall") != nil, "false")
}

func TestOnlyLoginsRestartContainerd(t *testing.T) {
	const config = "/etc/hk/containerd/config.toml"
	n := planned(t, "m1", "registries: {url: '[fd00::1]:5000', username: me, password: hunter2}", "machine: {container_disk: {device: /dev/vdb}}").render("m1")
	n.holds(config, "certs.d\"\nconfigs.\"[fd00::1]:5000\".auth.auth = \"bWU6aHVudGVyMg==\"\n")
	for _, s := range n.states {
		if mode, _ := s.Args.Get("mode"); s.Name == config {
			want(t, "the mode", mode, "600")
		}
		for _, requisite := range s.Requisites {
			if requisite.Kind == "watch" && (slices.Contains(requisite.Targets, n.state("registry")) || slices.Contains(requisite.Targets, n.state("disk"))) {
				t.Errorf("%s restarts for %s", s.ID, requisite.Ref)
			}
		}
	}
	want(t, "with a mirror", planned(t, "m1", "registries: {url: a.test, mirrors: b.test}").render("m1").files[config], planned(t, "m1").render("m1").files[config])
}
