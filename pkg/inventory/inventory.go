// Package inventory reads lists of machines: hakube's own, kubespray's and
// openshift-ansible's, and Terraform's state. It touches no machine.
package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// The roles that a node can be listed with.
const (
	Etcd     = "etcd"
	Master   = "kube-master"
	Worker   = "kube-minion"
	Balancer = "lb"
)

// Inventory is the machines of a cluster, and what was set for it.
type Inventory struct {
	// Nodes are in order of id.
	Nodes []Node
	// Pillar holds only what the source sets.
	Pillar *value.Dict
	// Ignored is all else that the source holds, in order of place. It never has a value.
	Ignored schema.Problems
	// Warnings say what the cluster will lack for that.
	Warnings []string
}

// Node is a machine with at least one role.
type Node struct {
	ID string
	// Address is the one that the cluster is to use, or "" to have it detected.
	Address string
	// Public are the addresses and names by which it is known outside.
	Public []string
	// Roles are sorted.
	Roles []string
	SSH   SSH
	At    value.Origin
}

// SSH says how to reach a node. What is empty is left to ssh's own configuration.
type SSH struct {
	Host, User string
	Port       uint16
	KeyFile    string
	// Jump is as ssh -J takes it.
	Jump string
}

func (n Node) problem(format string, args ...any) error {
	return schema.Problem{At: value.Origin{File: n.At.File, Line: n.At.Line}, Message: fmt.Sprintf(format, args...)}
}

// WithRole gives the ids of the nodes that have a role.
func (inv *Inventory) WithRole(role string) (ids []string) {
	for _, node := range inv.Nodes {
		if slices.Contains(node.Roles, role) {
			ids = append(ids, node.ID)
		}
	}
	return ids
}

// check sorts the nodes, and gives every reason why they make no cluster.
func (inv *Inventory) check(source string) error {
	slices.SortStableFunc(inv.Nodes, func(a, b Node) int { return strings.Compare(a.ID, b.ID) })
	var faults []error
	owners := map[netip.Addr]Node{}
	for i, node := range inv.Nodes {
		if i > 0 && inv.Nodes[i-1].ID == node.ID {
			other := ""
			if at := inv.Nodes[i-1].At; at.Line > 0 {
				other = "; the other is at " + place(at).String()
			}
			faults = append(faults, node.problem("two hosts have the id %s, which is their name in lower case%s", node.ID, other))
		}
		if node.Address == "" {
			continue
		}
		address, err := netip.ParseAddr(node.Address)
		if other, taken := owners[address.Unmap()]; err != nil || address.Zone() != "" {
			faults = append(faults, node.problem("the address of %s, %.64q, is not an IP address", node.ID, node.Address))
		} else if taken {
			faults = append(faults, node.problem("%s and %s both have the address %s", other.ID, node.ID, node.Address))
		} else {
			owners[address.Unmap()] = node
		}
	}
	if len(inv.WithRole(Master)) == 0 {
		faults = append(faults, fmt.Errorf("%s: no host has the role %s", source, Master))
	}
	if members := inv.WithRole(Etcd); len(members) > 0 && len(members)%2 == 0 {
		faults = append(faults, fmt.Errorf("%s: %d hosts have the role etcd, but their number must be odd; with none, hakube chooses", source, len(members)))
	}
	return errors.Join(faults...)
}

// Route says in a few words how ssh reaches the node.
func (n Node) Route() string {
	ssh := n.SSH
	ssh.Host = cmp.Or(ssh.Host, n.ID)
	if ssh.Jump != "" {
		return ssh.destination() + " via " + ssh.Jump
	}
	return ssh.destination()
}
