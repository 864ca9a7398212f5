package states

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/hakube/hakube"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/module"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const ipv6 = "network: {pod_cidr: 'fd00:10::/56', service_cidr: 'fd00:20::/112'}"

var registry = module.All()

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parse(text string) *value.Dict {
	d, _ := must(sls.ParseYAML("yaml", []byte(text))).(*value.Dict)
	return d
}

type cluster struct {
	*hakubev1.ClusterMap
	pillar *value.Dict
	t      testing.TB
}

// planned lays the pillars over the defaults, and plans a machine for each id.
// The letters before an id's number give its roles: m for master, w for worker,
// e for etcd and l for balancer. With a b it comes bare, without containerd and
// the like; with an r it has no resolver.
func planned(t testing.TB, ids string, pillars ...string) cluster {
	t.Helper()
	c := cluster{pillar: parse(string(must(fs.ReadFile(hakube.Tree(), "hakube/defaults.yaml")))), t: t}
	for _, text := range pillars {
		value.Merge(c.pillar, parse(text))
	}
	in := plan.Input{NewUID: "uid"}
	if err := schema.Decode(c.pillar, &in.Settings); err != nil {
		t.Fatal(err)
	}
	for i, id := range strings.Fields(ids) {
		address, length := fmt.Sprintf("172.16.%d.%d", (i+1)/256, (i+1)%256), "/16"
		if in.Settings.Network.PodCIDR.Addr().Is6() {
			address, length = fmt.Sprintf("fd00:1::%d", i+1), "/64"
		}
		m := plan.Machine{ID: id, Debian: true, Facts: &hakubev1.HostFacts{
			Arch: "amd64", Root: true, Systemd: true, DefaultAddress: address,
			Addresses: []*hakubev1.HostAddress{{Prefix: address + length, Interface: "eth0"}, {Prefix: "2001:db8::1/64", Interface: "eth1"}},
		}}
		for _, letter := range id {
			m.Roles = append(m.Roles, map[rune]string{'m': plan.Master, 'w': plan.Worker, 'e': plan.Etcd, 'l': plan.Balancer}[letter])
		}
		if !strings.Contains(id, "r") {
			m.Facts.ResolvConf = "/etc/resolv.conf"
		}
		if !strings.Contains(id, "b") {
			m.Facts.Programs = map[string]string{"containerd": "/usr/bin/containerd", "ctr": "/usr/bin/ctr", "runc": "/usr/sbin/runc", "iptables": "/usr/sbin/iptables"}
			m.Facts.Programs["haproxy"], m.Facts.Programs["keepalived"] = "/usr/sbin/haproxy", "/usr/sbin/keepalived"
		}
		in.Machines = append(in.Machines, m)
	}
	p := plan.Make(in)
	if len(p.Problems) > 0 {
		t.Fatal(p.Problems)
	}
	c.ClusterMap = p.Map
	return c
}

// node is what the states would do on one machine.
type node struct {
	// states are in the order in which they would run.
	states []*sls.State
	// files are the contents of the files that states write, by path.
	files map[string]string
	t     testing.TB
}

func (c cluster) env(id string) *state.Env {
	// The pillar reaches a minion as JSON.
	pillar := must(value.FromJSON(must(value.ToJSON(c.pillar)))).(*value.Dict)
	return &state.Env{ID: id, Pillar: pillar, Tree: hakube.Tree(), Cluster: c.ClusterMap, Registry: registry, Test: true}
}

// render checks the states' arguments as a run would, and renders their files.
func (c cluster) render(id string, names ...string) node {
	c.t.Helper()
	if names == nil {
		names = []string{"hakube"}
	}
	env := c.env(id)
	if _, err := registry.Call(c.t.Context(), env, "state.check", []value.Value{value.Strings(names)}, nil); err != nil {
		c.t.Fatalf("%s: %v", id, err)
	}
	renderer := env.Renderer(c.t.Context())
	n := node{states: sls.RunOrder(must(renderer.Compile(names))), files: map[string]string{}, t: c.t}
	for _, s := range n.states {
		for _, requisite := range s.Requisites {
			if len(requisite.Targets) == 0 {
				c.t.Errorf("%s: %s of %s matches nothing: %s", id, requisite.Kind, s.ID, requisite.Ref)
			}
		}
		if s.Module == "file" && s.Function != "absent" && s.Function != "rename" && s.Function != "directory" {
			n.files[s.Name] = content(c.t, renderer, s)
		}
	}
	return n
}

func content(t testing.TB, renderer *sls.Renderer, s *sls.State) string {
	t.Helper()
	var args struct {
		Source   string      `arg:"source"`
		Contents []string    `arg:"contents"`
		Context  *value.Dict `arg:"context"`
		Others   *value.Dict `arg:",extra"`
	}
	if err := schema.Decode(s.Args, &args); err != nil {
		t.Fatal(err)
	}
	if args.Source == "" {
		return strings.Join(args.Contents, "\n")
	}
	name := strings.TrimPrefix(args.Source, "salt://")
	text, err := renderer.Template(name, must(fs.ReadFile(renderer.Tree, name)), args.Context)
	if err != nil {
		t.Fatalf("%s: %v", s.Name, err)
	}
	return text
}

func (n node) names(module, function string) (names []string) {
	for _, s := range n.states {
		if s.Module == module && s.Function == function {
			names = append(names, s.Name)
		}
	}
	return names
}

// holds checks a file for fragments; one that starts with "!" must be missing.
func (n node) holds(path string, fragments ...string) {
	n.t.Helper()
	text, ok := n.files[path]
	for _, fragment := range fragments {
		if bare, negated := strings.CutPrefix(fragment, "!"); !ok || strings.Contains(text, bare) == negated {
			n.t.Errorf("%s fails %q:\n%s", path, fragment, text)
		}
	}
}

func unit(name string) string { return "/etc/systemd/system/" + name + ".service" }

// flag gives the values of a flag, as systemd would pass them to a unit's program.
func (n node) flag(program, name string) (values []string) {
	n.t.Helper()
	_, command, _ := strings.Cut(n.files[unit(program)], "\nExecStart=")
	command, _, _ = strings.Cut(strings.ReplaceAll(command, " \\\n", "\x00"), "\n")
	for _, quoted := range strings.Split(command, "\x00")[1:] {
		inner := strings.TrimSuffix(strings.TrimPrefix(quoted, `  "`), `"`)
		if special := strings.NewReplacer(`\\`, "", `\"`, "", "%%", "", "$$", "").Replace(inner); len(inner) != len(quoted)-4 || strings.ContainsAny(special, `\"%$`) {
			n.t.Errorf("systemd would split or expand %s", quoted)
		}
		if given, ok := strings.CutPrefix(strings.NewReplacer(`\\`, `\`, `\"`, `"`, "%%", "%", "$$", "$").Replace(inner), "--"+name+"="); ok {
			values = append(values, given)
		}
	}
	return values
}

func want(t testing.TB, what string, got any, wanted string) {
	t.Helper()
	if text := fmt.Sprint(got); text != wanted {
		t.Errorf("%s: got %s, want %s", what, text, wanted)
	}
}
