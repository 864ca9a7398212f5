package inventory

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/inventory/internal/ansible"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// bastionHost is the one through which kubespray reaches every node.
const bastionHost = "bastion"

// roleGroups are the groups that give each role, under their old and new names.
var roleGroups = map[string][]string{
	Etcd:     {"etcd"},
	Master:   {"kube-master", "kube_master", "kube_control_plane", "masters"},
	Worker:   {"kube-node", "kube_node", "nodes"},
	Balancer: {"lb", "ha"},
}

// rolesOf gives the roles of a host that is in the groups for which in is true.
func rolesOf(in func(groups ...string) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(roleGroups)), func(role string) bool { return !in(roleGroups[role]...) })
}

func fromAnsible(file, text string) (*Inventory, error) {
	source, err := ansible.Load(file, text, ansible.Implied{Name: "k8s_cluster", Children: slices.Concat(roleGroups[Master], roleGroups[Worker])})
	if err != nil {
		return nil, err
	}
	if err := checkGroupNames(source); err != nil {
		return nil, err
	}
	inv, seen := &Inventory{Pillar: value.NewDict(), Ignored: source.Unread}, sightings{}
	var firstMaster *reader
	var agreed []value.Value
	var roleless []string
	for _, host := range source.Hosts {
		roles := rolesOf(host.In)
		if len(roles) == 0 {
			inv.Ignored = append(inv.Ignored, schema.Problem{At: place(host.At), Key: host.Name, Message: "this host is in no group that gives a role"})
			if host.Name != bastionHost {
				roleless = append(roleless, host.Name)
			}
			continue
		}
		r := seen.reader(host)
		inv.Nodes = append(inv.Nodes, r.node(roles, source))
		if slices.Contains(roles, Master) {
			if own := r.settings(); firstMaster == nil {
				firstMaster, agreed = r, own
			} else {
				r.agreeWith(firstMaster, own, agreed)
			}
			inv.Warnings = append(inv.Warnings, r.losses()...)
		}
		if r.checkSpelling(); r.err != nil {
			return nil, r.err
		}
	}
	for i, given := range agreed {
		if given != nil {
			put(inv.Pillar, settings[i].key, given, firstMaster.origin(settings[i].variables))
		}
	}
	inv.Ignored = append(inv.Ignored, seen.unused()...)
	inv.Warnings = slices.Compact(slices.Sorted(slices.Values(inv.Warnings)))
	if len(roleless) > 0 {
		inv.Warnings = append(inv.Warnings, "these hosts are in no group that gives a role, and are left out: "+strings.Join(roleless, ", "))
	}
	_, hasAddress := value.Lookup(inv.Pillar, "api:lb:address", ":")
	if _, hasPort := value.Lookup(inv.Pillar, "api:lb:port", ":"); hasAddress && !hasPort {
		inv.Warnings = append(inv.Warnings, "loadbalancer_apiserver has no port, and hakube's default is 8443: set the port if the balancer's is another")
	}
	return inv, nil
}

func place(at value.Origin) value.Origin { return value.Origin{File: at.File, Line: at.Line} }

// checkGroupNames refuses a group that differs from a known one only in case or dashes, whose hosts would be lost.
func checkGroupNames(source *ansible.Inventory) error {
	plain := func(name string) string { return strings.ReplaceAll(strings.ToLower(name), "-", "_") }
	known, groups := slices.Concat(slices.Collect(maps.Values(roleGroups))...), source.Groups()
	slices.Sort(known)
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		i := slices.IndexFunc(known, func(k string) bool { return plain(k) == plain(name) })
		if i >= 0 && slices.ContainsFunc(source.Hosts, func(h *ansible.Host) bool { return h.In(name) && !h.In(groupsLike(known[i])...) }) {
			return schema.Problem{At: place(groups[name]), Message: fmt.Sprintf("the group %s gives no role; did you mean %q?", name, known[i])}
		}
	}
	return nil
}

// groupsLike gives the groups that give the same role as one does.
func groupsLike(group string) []string {
	return roleGroups[rolesOf(func(groups ...string) bool { return slices.Contains(groups, group) })[0]]
}

func (r *reader) node(roles []string, source *ansible.Inventory) Node {
	if slices.Contains(roles, Master) && !r.flag(true, "openshift_schedulable", "openshift_scheduleable") {
		roles = slices.DeleteFunc(roles, func(role string) bool { return role == Worker })
	}
	node := Node{ID: strings.ToLower(r.host.Name), At: r.host.At, Roles: roles, Address: r.text("ip", "openshift_ip", "access_ip"), SSH: r.ssh()}
	if host := source.Host(bastionHost); host != nil && host != r.host && node.SSH.Jump == "" {
		bastion := r.seen.reader(host)
		node.SSH.Jump = bastion.login().destination()
		r.fail(bastion.err)
	}
	return node
}

// put sets a key such as "a:b", and makes the headings above it.
func put(pillar *value.Dict, key string, v value.Value, at value.Origin) {
	heading, rest, nested := strings.Cut(key, ":")
	if !nested {
		pillar.SetAt(key, v, at)
		return
	}
	inner, _ := pillar.Get(heading)
	if inner == nil {
		inner = value.NewDict()
		pillar.Set(heading, inner)
	}
	put(inner.(*value.Dict), rest, v, at)
}
