// Package ansible reads a static Ansible inventory, with its group_vars and
// host_vars. Numbers and booleans keep the text that they were typed as.
package ansible

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

const (
	// MaxHosts bounds an inventory, after its ranges are expanded.
	MaxHosts  = 20_000
	maxGroups = 2_000
	// All is the group of every host.
	All = "all"
)

// Inventory is the hosts and groups of one file.
type Inventory struct {
	// Hosts are in the order of their first mention.
	Hosts []*Host
	// Unread are the files of variables that apply to nothing, or could not be opened.
	Unread []schema.Problem

	hosts  map[string]*Host
	groups map[string]*group
}

// Host is one machine, under its name as typed.
type Host struct {
	Name string
	At   value.Origin

	variables
	// groups has those that list it, and after settle also their ancestors, the weakest first.
	groups []*group
}

type group struct {
	name string
	// at is where it was defined, or if it never was, where it was first named.
	at      value.Origin
	defined bool
	variables
	parents []*group
	// depth is the longest way from All.
	depth int
}

// variables are those in the inventory itself, and those in files beside it.
type variables struct{ inline, filed *value.Dict }

func newVariables() variables { return variables{value.NewDict(), value.NewDict()} }

func newInventory() *Inventory {
	all := &group{name: All, defined: true, variables: newVariables()}
	return &Inventory{hosts: map[string]*Host{}, groups: map[string]*group{All: all}}
}

func problem(at value.Origin, format string, args ...any) error {
	at.Text = ""
	return schema.Problem{At: at, Message: fmt.Sprintf(format, args...)}
}

func (inv *Inventory) group(name string, at value.Origin) (*group, error) {
	if inv.groups[name] == nil {
		if len(inv.groups) >= maxGroups {
			return nil, problem(at, "there are more than %d groups", maxGroups)
		}
		inv.groups[name] = &group{name: name, at: at, variables: newVariables(), defined: name == "ungrouped"}
	}
	return inv.groups[name], nil
}

func (g *group) define(at value.Origin) {
	if !g.defined {
		g.defined, g.at = true, at
	}
}

func (g *group) adopt(child *group) {
	if !slices.Contains(child.parents, g) {
		child.parents = append(child.parents, g)
	}
}

// addHosts puts the hosts of a pattern such as "w[1:3]:2222" in a group.
func (inv *Inventory) addHosts(g *group, pattern string, vars *value.Dict, at value.Origin) error {
	names, port, err := Expand(pattern)
	if err != nil {
		return problem(at, "%v", err)
	}
	for _, name := range names {
		host := inv.hosts[name]
		if host == nil {
			if len(inv.Hosts) >= MaxHosts {
				return problem(at, "there are more than %d hosts", MaxHosts)
			}
			host = &Host{Name: name, At: at, variables: newVariables()}
			inv.hosts[name], inv.Hosts = host, append(inv.Hosts, host)
		}
		if port != "" {
			host.inline.SetAt("ansible_port", port, at)
		}
		overlay(host.inline, vars)
		if !slices.Contains(host.groups, g) {
			host.groups = append(host.groups, g)
		}
	}
	return nil
}

// overlay replaces values whole, as Ansible does.
func overlay(dst, src *value.Dict) {
	for key, v := range src.All() {
		dst.SetAt(src.KeyText(key), v, src.Origin(key))
	}
}

// Host is nil if there is none of that name.
func (inv *Inventory) Host(name string) *Host { return inv.hosts[name] }

// Groups gives where each group was defined, by name.
func (inv *Inventory) Groups() map[string]value.Origin {
	places := map[string]value.Origin{}
	for name, g := range inv.groups {
		places[name] = g.at
	}
	return places
}

// In tells whether the host is in one of the groups, also through children.
func (h *Host) In(groups ...string) bool {
	return slices.ContainsFunc(h.groups, func(g *group) bool { return slices.Contains(groups, g.name) })
}

// Vars gives what the host sees, with references not yet resolved.
func (h *Host) Vars() Vars {
	all := value.NewDict()
	for _, g := range h.groups {
		overlay(all, g.inline)
	}
	for _, g := range h.groups {
		overlay(all, g.filed)
	}
	overlay(all, h.inline)
	overlay(all, h.filed)
	return Vars{all, h.Name}
}

// settle checks the groups, and gives each host all of its own in order of precedence.
func (inv *Inventory) settle() error {
	for _, name := range slices.Sorted(maps.Keys(inv.groups)) {
		g := inv.groups[name]
		if !g.defined {
			return problem(g.at, "the group %.64q is not defined%s", name, schema.Hint(name, inv.definedGroups()))
		}
		if err := g.measure(nil); err != nil {
			return err
		}
	}
	for _, host := range inv.Hosts {
		seen := map[*group]bool{inv.groups[All]: true}
		for todo := host.groups; len(todo) > 0; todo = todo[1:] {
			if !seen[todo[0]] {
				seen[todo[0]], todo = true, append(todo, todo[0].parents...)
			}
		}
		host.groups = slices.SortedFunc(maps.Keys(seen), func(a, b *group) int {
			return cmp.Or(a.depth-b.depth, cmp.Compare(a.priority(), b.priority()), strings.Compare(a.name, b.name))
		})
	}
	return nil
}

func (inv *Inventory) definedGroups() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(inv.groups)), func(name string) bool { return !inv.groups[name].defined })
}

// measure sets the depth. below is the way from a descendant up to g.
func (g *group) measure(below []string) error {
	if g.name == All && len(g.parents) > 0 {
		return problem(g.parents[0].at, "the groups form a cycle: %s is above every group, and cannot be a child", All)
	} else if i := slices.Index(below, g.name); i >= 0 {
		return problem(g.at, "the child groups form a cycle: %s", strings.Join(append(below[i:], g.name), " is in "))
	} else if g.depth > 0 || g.name == All {
		return nil
	}
	depth := 1
	for _, parent := range g.parents {
		if err := parent.measure(append(below, g.name)); err != nil {
			return err
		}
		depth = max(depth, parent.depth+1)
	}
	g.depth = depth
	return nil
}

func (g *group) priority() int {
	given, _ := g.inline.Get("ansible_group_priority")
	if n, err := strconv.Atoi(value.Str(given)); err == nil {
		return n
	}
	return 1
}
