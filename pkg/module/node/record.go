package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/module/internal/systemd"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const containerdUnit = "containerd.service"

// balancerSysctls are those that states/lb sets.
var balancerSysctls = []string{
	"net.ipv4.ip_nonlocal_bind", "net.ipv6.ip_nonlocal_bind", "net.ipv4.tcp_keepalive_time", "net.ipv4.tcp_keepalive_intvl", "net.ipv4.tcp_keepalive_probes",
}

// record is what cleaning a machine needs to know. It only ever grows.
type record struct {
	// Programs are the paths of those that hakube installs.
	Programs []string `json:"programs"`
	Supplied []string `json:"supplied"`
	// BalancerSysctls are from before the machine became a balancer.
	BalancerSysctls map[string]string `json:"balancer_sysctls,omitempty"`
	// Pods tells that the machine was to run pods. The rest is from just before.
	Pods bool `json:"pods"`
	// Made are folders that did not exist.
	Made       []string          `json:"made"`
	Sysctls    map[string]string `json:"sysctls"`
	Containerd struct {
		Active  bool `json:"active"`
		Enabled bool `json:"enabled"`
		// Unit is the text of its own unit file, if hakube's takes that one's path.
		Unit string `json:"unit"`
	} `json:"containerd"`
}

type recordArgs struct {
	Name string `arg:"name,required" doc:"The record's file."`
}

// Validate checks the path.
func (a *recordArgs) Validate() error { return hostfile.Absolute(a.Name) }

func readRecord(path string) (*record, error) {
	r := &record{Programs: []string{}, Supplied: []string{}, Made: []string{}, Sysctls: map[string]string{}}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	} else if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, r); err != nil {
		return nil, fmt.Errorf("%s is damaged; mend or remove it: %w", path, err)
	}
	return r, nil
}

func readRecordValue(_ context.Context, _ *state.Env, args *recordArgs) (value.Value, error) {
	r, err := readRecord(args.Name)
	if err != nil {
		return nil, err
	}
	return value.From(r)
}

func (m machine) recorded(ctx context.Context, env *state.Env, args *recordArgs) (*state.Plan, error) {
	node := env.Cluster.Node(env.ID)
	if node == nil {
		return nil, fmt.Errorf("%s is not a node of a planned cluster", env.ID)
	}
	r, err := readRecord(args.Name)
	if err != nil {
		return nil, err
	}
	r.Programs, r.Supplied = union(r.Programs, programsOf(node)), union(r.Supplied, node.GetSupplied())
	if !r.Pods && node.GetCniDir() != "" {
		if err := m.lookBeforePods(ctx, r, node); err != nil {
			return nil, err
		}
	}
	if r.BalancerSysctls == nil && node.HasRole("lb") {
		r.BalancerSysctls = m.sysctls(balancerSysctls...)
	}
	text, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return nil, err
	}
	// A unit's text may hold a proxy's password.
	return hostfile.Plan(env, hostfile.File{Path: args.Name, Content: append(text, '\n'), Mode: new(schema.Mode(0o600)), MakeDirs: true, Secret: true})
}

func union(have, more []string) []string {
	have = append(have, more...)
	slices.Sort(have)
	return slices.Compact(have)
}

func programsOf(node *hakubev1.ClusterNode) (paths []string) {
	add := func(dir string, names ...string) {
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	for program := range node.GetVersions() {
		add(node.GetBinDir(), program)
	}
	for _, component := range node.GetSupplied() {
		switch component {
		case "containerd":
			add(node.GetBinDir(), "containerd", "containerd-shim-runc-v2", "ctr")
		case "runc":
			add(node.GetBinDir(), "runc")
		case "cni":
			add(node.GetCniDir(), "bridge", "host-local", "loopback", "portmap")
		}
	}
	return paths
}

// sysctls gives the values of those that the kernel has.
func (m machine) sysctls(names ...string) map[string]string {
	values := map[string]string{}
	for _, name := range names {
		if text := strings.TrimSpace(m.text("/proc/sys/" + strings.ReplaceAll(name, ".", "/"))); text != "" {
			values[name] = text
		}
	}
	return values
}

func (m machine) lookBeforePods(ctx context.Context, r *record, node *hakubev1.ClusterNode) error {
	r.Pods = true
	for _, folder := range []string{"/etc/kubernetes", "/var/lib/containerd", "/run/containerd", "/opt/containerd"} {
		if !m.occupied(folder) {
			r.Made = append(r.Made, folder)
		}
	}
	forwarding := "net.ipv4.ip_forward"
	if strings.Contains(node.GetAddress(), ":") {
		forwarding = "net.ipv6.conf.all.forwarding"
	}
	r.Sysctls = m.sysctls(forwarding)
	own := m.text(filepath.Join(unitFolder, containerdUnit))
	if _, err := os.Stat(m.path("/run/systemd/system")); ours(own) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	manager, err := systemd.Connect(ctx)
	if err != nil {
		return err
	}
	defer manager.Close()
	unit, lookErr := manager.Look(ctx, containerdUnit)
	file, fileErr := manager.FileState(ctx, containerdUnit)
	r.Containerd.Unit, r.Containerd.Active, r.Containerd.Enabled = own, unit.Up(), file == "enabled"
	return errors.Join(lookErr, fileErr)
}
