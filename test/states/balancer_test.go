package states

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/hakube/hakube"
	"github.com/hakube/hakube/pkg/value"
)

const (
	virtualAddress = "api: {lb: {address: 172.16.9.9}}"
	webPorts       = "ingress: {ports: {80: 30080, 443: 30443}}"
	balancerConfig = "/etc/hk/lb/haproxy.cfg"
	vrrpConfig     = "/etc/hk/lb/keepalived.conf"
)

func TestABalancerApartRunsNoKubernetes(t *testing.T) {
	c := planned(t, "l1 lb2 m1 m2 w1", virtualAddress, webPorts, "dex: {enabled: true}")
	n := c.render("l1")
	want(t, "first state", n.states[0].Name, "/etc/hk/cluster-uid")
	want(t, "services", n.names("service", "running"), "[hk-haproxy hk-keepalived]")
	want(t, "credentials", slices.Concat(n.names("cert", "managed"), n.names("artifact", "installed"), n.names("secret", "managed")), "[/etc/hk/lb/vrrp-password.conf]")
	want(t, "packages", [][]string{n.names("pkg", "installed"), c.render("lb2").names("pkg", "installed")}, "[[] [haproxy keepalived]]")
	want(t, "sysctls", n.names("sysctl", "present"), "[net.ipv4.tcp_keepalive_time net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes net.ipv4.ip_nonlocal_bind]")
	n.holds(balancerConfig, "bind 172.16.9.9:8443", "server m1 172.16.0.3:6444", "server m2 172.16.0.4:6444", "bind 172.16.9.9:80\n", "server w1 172.16.0.5:30080",
		"server w1 172.16.0.5:30443", "bind 172.16.9.9:32000", "server w1 172.16.0.5:32000", "!172.16.0.3:30080", "!0.0.0.0")
	n.holds("/etc/hk/lb/stats.cfg", "!bind")
	for path := range n.files {
		if strings.HasPrefix(path, "/etc/haproxy") || strings.HasPrefix(path, "/etc/keepalived") {
			t.Errorf("%s is the user's", path)
		}
	}
	want(t, "the order of its stop", c.render("l1", "hakube.stop").names("service", "dead"), "[hk-keepalived hk-haproxy]")
}

func TestBalancersFollowTheMapAndOnlyReload(t *testing.T) {
	n := planned(t, "ml1 m2", virtualAddress, webPorts).render("ml1", "hakube.peers")
	n.holds(balancerConfig, "server m2 172.16.0.2:6444", "server m2 172.16.0.2:30080")
	for _, s := range n.states {
		reload, _ := s.Args.Get("reload")
		if s.Module == "service" && s.Function == "running" && strings.HasPrefix(s.Name, "hk-") && reload != true {
			t.Errorf("%s would restart", s.Name)
		}
		if _, checked := s.Args.Get("check_cmd"); (s.Name == balancerConfig || s.Name == vrrpConfig) && !checked {
			t.Errorf("%s is not validated", s.Name)
		}
	}
}

func TestALoneBalancerNeedsNoVirtualAddress(t *testing.T) {
	n := planned(t, "lb1 m1").render("lb1")
	want(t, "services", n.names("service", "running"), "[hk-haproxy]")
	want(t, "packages", n.names("pkg", "installed"), "[haproxy]")
	n.holds(balancerConfig, "bind 0.0.0.0:8443")
	planned(t, "l1 m1", ipv6).render("l1").holds(balancerConfig, "bind [::]:8443 v4v6", "server m1 [fd00:1::2]:6444")
}

func TestAReturningBalancerTakesNothingAndAFailingOneYields(t *testing.T) {
	n := planned(t, "l1 l2 m1", virtualAddress).render("l1")
	n.holds(vrrpConfig, "\n  state BACKUP\n", "\n  nopreempt\n", "\n  weight 0\n", "\n  init_fail\n", "track_script {\n    can-serve\n", "!unicast", "!auth_pass")
	n.holds(balancerConfig, "monitor fail if { nbsrv(reachable-api) eq 0 }\n")
}

func TestVirtualAddressesAndUnicast(t *testing.T) {
	n := planned(t, "l1 l2 l3 m1", virtualAddress, "api: {lb: {second_address: '2001:db8::9', unicast: true}}").render("l2")
	n.holds(vrrpConfig, "172.16.9.9/32 dev eth0", "2001:db8::9/128 dev eth1", "unicast_src_ip 172.16.0.2", "unicast_peer {\n    172.16.0.1\n    172.16.0.3\n  }", "auth_type PASS")
	n.holds(balancerConfig, "bind 172.16.9.9:8443", "bind [2001:db8::9]:8443")
	want(t, "non-local bind", n.names("sysctl", "present")[3:], "[net.ipv4.ip_nonlocal_bind net.ipv6.ip_nonlocal_bind]")
	planned(t, "l1 m1", ipv6, "api: {lb: {address: 'fd00:1::99', unicast: true}}").render("l1").holds(vrrpConfig, "version 3", "!authentication", "unicast_peer {\n    fd00:1::2\n  }")
}

func TestPrioritiesStayWithinVRRPsRange(t *testing.T) {
	for _, count := range []int{1, 2, 6, 40, 300} {
		ids := []string{"m1"}
		for i := range count {
			ids = append(ids, fmt.Sprintf("l%03d", i))
		}
		c, last := planned(t, strings.Join(ids, " "), virtualAddress), 255
		for _, id := range slices.Compact(slices.Concat(ids[1:min(len(ids), 7)], ids[len(ids)-1:])) {
			priority := must(strconv.Atoi(regexp.MustCompile(`\n  priority (.*)`).FindStringSubmatch(c.render(id, "lb").files[vrrpConfig])[1]))
			// Under 128, a hand-over would take more than half a second.
			if priority < 1 || priority >= last || count <= 40 && priority < 128 {
				t.Errorf("%s of %d has the priority %d, after %d", id, count, priority, last)
			}
			last = priority
		}
	}
}

func TestStatisticsPassword(t *testing.T) {
	n := planned(t, "l1 m1", `api: {lb: {stats: {enabled: true, password: "it's #1 $HOME"}}}`).render("l1")
	n.holds("/etc/hk/lb/stats.cfg", "bind 172.16.0.1:8404", `stats auth 'admin:it'"'"'s #1 $HOME'`)
	for _, s := range n.states {
		mode, _ := s.Args.Get("mode")
		if shown, _ := s.Args.Get("show_changes"); strings.Contains(n.files[s.Name], "#1 $HOME") && (shown != false || value.Str(mode) != "600") {
			t.Errorf("%s shows the password", s.Name)
		}
	}
}

func TestTraefik(t *testing.T) {
	const name = "traefik/traefik.yaml.jinja"
	for _, c := range []struct{ ids, pillar, ports, replicas, selector string }{
		{"l1 m1 w1 w2", webPorts, "30080 30443", "2", "{'node-role.kubernetes.io/worker': ''}"},
		{"l1 m1 m2", `ingress: {ports: {"443": 30443, 22: 30022}}`, "30443 None", "2", "None"},
		{"m1 m2 w1", "ingress: {ports: {80: 30080}}", "30080 None", "1", "{'node-role.kubernetes.io/worker': ''}"},
		{"m1", "{addons: {traefik: false}, ingress: null}", "None None", "1", "None"},
	} {
		site, objects := planned(t, c.ids, "addons: {traefik: true}", c.pillar), value.NewDict()
		text := must(site.onMaster().Template(name, must(fs.ReadFile(hakube.Tree(), name)), value.DictOf("cluster", site.shown())))
		for document := range strings.SplitSeq(text, "\n---\n") {
			kind, _ := parse(document).Get("kind")
			objects.Set(kind, parse(document))
			owner, _ := value.Lookup(parse(document), "metadata:labels:app.kubernetes.io/managed-by", ":")
			want(t, fmt.Sprint("the owner of the ", kind), owner, "hakube")
		}
		field := func(key string) string {
			v, _ := value.Lookup(objects, key, ":")
			return value.Str(v)
		}
		want(t, "NodePorts", field("Service:spec:ports:0:nodePort")+" "+field("Service:spec:ports:1:nodePort"), c.ports)
		want(t, "replicas", field("Deployment:spec:replicas"), c.replicas)
		want(t, "selector", field("Deployment:spec:template:spec:nodeSelector"), c.selector)
	}
}
