package plan

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const ipv6Ranges = "network: {pod_cidr: 'fd00:10::/56', service_cidr: 'fd00:20::/112'}"

var defaults *value.Dict

func TestMain(m *testing.M) {
	text, err := fs.ReadFile(os.DirFS("../../../states"), "hakube/defaults.yaml")
	if err == nil {
		defaults, err = parse("defaults.yaml", string(text))
	}
	if err == nil {
		err = flag.Set("rapid.seed", "1")
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

func parse(name, text string) (*value.Dict, error) {
	parsed, err := sls.ParseYAML(name, []byte(text))
	d, _ := parsed.(*value.Dict)
	return d, err
}

// site is the input of a plan, to be edited.
type site struct {
	Input
	added int
}

// newSite has a sound machine for each id. The letters before an id's number
// give its roles: m for master, w for worker, e for etcd and l for balancer.
func newSite(ids string) *site {
	s := &site{Input: Input{NewUID: "ours"}}
	s.pillar("")
	for id := range strings.FieldsSeq(ids) {
		var roles []string
		for _, letter := range strings.TrimRight(id, "0123456789") {
			roles = append(roles, map[rune]string{'m': Master, 'w': Worker, 'e': Etcd, 'l': Balancer}[letter])
		}
		s.add(id, roles...)
	}
	return s
}

// add gives the nth machine the address 172.16.0.n.
func (s *site) add(id string, roles ...string) {
	s.added++
	s.Machines = append(s.Machines, Machine{ID: id, Roles: roles, Debian: true, Facts: &hakubev1.HostFacts{
		Arch: "amd64", Root: true, Systemd: true, ResolvConf: "/etc/resolv.conf", Paths: pluginsIn("/usr/lib/cni"),
		Programs: map[string]string{"containerd": "/usr/bin/containerd", "ctr": "/usr/bin/ctr", "runc": "/usr/sbin/runc", "iptables": "/usr/sbin/iptables"},
	}})
	s.connect(id, fmt.Sprintf("172.16.%d.%d/16", s.added/256, s.added%256))
}

func (s *site) pillar(text string) {
	own, err := parse("pillar.sls", text)
	if err != nil {
		panic(err)
	}
	merged := defaults.Clone()
	value.Merge(merged, own)
	s.Settings, _ = settings.Decode(merged)
}

func (s *site) machine(id string) *Machine {
	return &s.Machines[slices.IndexFunc(s.Machines, func(m Machine) bool { return m.ID == id })]
}

func (s *site) facts(id string) *hakubev1.HostFacts { return s.machine(id).Facts }

// connect sets a machine's addresses. The first is the default route's, and "+" marks a secondary one.
func (s *site) connect(id string, prefixes ...string) {
	facts := s.facts(id)
	facts.Addresses = nil
	for _, text := range prefixes {
		prefix, secondary := strings.CutPrefix(text, "+")
		facts.Addresses = append(facts.Addresses, &hakubev1.HostAddress{Prefix: prefix, Secondary: secondary, Interface: fmt.Sprint("eth", len(facts.GetAddresses()))})
	}
	facts.DefaultAddress, _, _ = strings.Cut(facts.GetAddresses()[0].GetPrefix(), "/")
}

func (s *site) silence(id string) {
	m := s.machine(id)
	m.Facts, m.Silence = nil, "not connected"
}

// start commits the plan, and leaves on the machines what a run would.
func (s *site) start() {
	p := Make(s.Input)
	if len(p.Problems) > 0 {
		panic(fmt.Sprint(p.Problems))
	}
	s.Previous = proto.CloneOf(p.Map)
	for _, m := range s.Machines {
		node := p.Map.Node(m.ID)
		if node == nil || m.Facts == nil {
			continue
		}
		m.Facts.Files = map[string]string{markerFile: p.Map.GetUid()}
		if node.HasRole(Etcd) {
			m.Facts.Paths = append(m.Facts.Paths, etcdData)
		}
		for number, port := range ports {
			if node.HasRole(port.roles...) {
				m.Facts.Listeners = append(m.Facts.Listeners, &hakubev1.Listener{Port: number, Program: fmt.Sprintf("%.15s", port.program)})
			}
		}
	}
}

// build is start, with etcd's founding recorded.
func (s *site) build() {
	s.start()
	s.Previous.Etcd.ClusterId = "c1"
}

func (s *site) sound(t *testing.T) Plan {
	t.Helper()
	p := Make(s.Input)
	if len(p.Problems) > 0 {
		t.Fatalf("problems: %v", p.Problems)
	}
	return p
}

func want(t *testing.T, what string, got any, wanted string) {
	t.Helper()
	if text := fmt.Sprint(got); text != wanted {
		t.Errorf("%s: got %s, want %s", what, text, wanted)
	}
}

func warns(p Plan, fragment string) bool {
	return strings.Contains(strings.Join(p.Warnings, "\n"), fragment)
}
