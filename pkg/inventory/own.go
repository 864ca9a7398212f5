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

// The ways in which outside clients reach the API.
const (
	// Unbalanced sends them to one master.
	Unbalanced = "none"
	// VirtualAddress is held by one of the hosts with the role lb at a time.
	VirtualAddress = "virtual-address"
	// HAProxyHost is one host with the role lb, at its own address.
	HAProxyHost = "haproxy-host"
	// ExistingBalancer is one that hakube does not manage.
	ExistingBalancer = "existing"
)

// Own is hakube's own inventory, as a file or the wizard holds it. It need not make a cluster.
type Own struct {
	// Hosts are in the order in which they were typed.
	Hosts []Node
	API   API
}

// API says how outside clients reach the cluster.
type API struct {
	// Balance is one of the ways; empty means Unbalanced.
	Balance string
	// Address is the virtual one, or the existing balancer's. With no Port the pillar's default holds.
	Address string
	Port    uint16
	// Name is a DNS name that leads there, if there is one.
	Name string

	at value.Origin
}

// Inventory gives the cluster, or every reason why there is none. source names the file.
func (o *Own) Inventory(source string) (*Inventory, error) {
	inv := &Inventory{Nodes: slices.Clone(o.Hosts), Pillar: value.NewDict()}
	at := cmp.Or(o.API.at, value.Origin{File: source})
	faults := []error{inv.check(source), inv.CheckRoutes()}
	if flaw := o.API.flaw(inv.WithRole(Balancer)); flaw != "" {
		faults = append(faults, schema.Problem{At: at, Key: "api", Message: flaw})
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	if o.API.Name != "" {
		put(inv.Pillar, "api:server:external_fqdn", o.API.Name, at)
	}
	if names := inv.certificateNames(); len(names) > 0 {
		put(inv.Pillar, "api:server:extra_sans", value.Strings(names), value.Origin{File: source})
	}
	if o.API.Address != "" {
		put(inv.Pillar, "api:lb:address", o.API.Address, at)
	}
	if o.API.Port != 0 {
		put(inv.Pillar, "api:lb:port", int64(o.API.Port), at)
	}
	return inv, nil
}

// certificateNames are the public names of the hosts that serve the API. A master's
// own name and address are in its certificate anyway, and a worker's must not be.
func (inv *Inventory) certificateNames() (names []string) {
	for _, node := range inv.Nodes {
		if slices.Contains(node.Roles, Master) || slices.Contains(node.Roles, Balancer) {
			names = append(names, slices.DeleteFunc(slices.Clone(node.Public), func(name string) bool { return name == node.ID || name == node.Address })...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// CheckRoutes refuses one machine under two ids.
func (inv *Inventory) CheckRoutes() error {
	var faults []error
	owners := map[SSH]string{}
	for _, node := range inv.Nodes {
		route := SSH{Host: strings.ToLower(cmp.Or(node.SSH.Host, node.ID)), Port: cmp.Or(node.SSH.Port, 22), Jump: node.SSH.Jump}
		if other := owners[route]; other != "" && other != node.ID {
			faults = append(faults, node.problem("%s and %s are the same host, %s: list it once, with all of its roles", other, node.ID, route.Host))
		}
		owners[route] = node.ID
	}
	return errors.Join(faults...)
}

// flaw says how the way of balancing disagrees with the rest, which the pillar alone would take for another way.
func (a API) flaw(balancers []string) string {
	balance := cmp.Or(a.Balance, Unbalanced)
	ours := balance == VirtualAddress || balance == HAProxyHost
	_, notAddress := netip.ParseAddr(a.Address)
	switch {
	case len(balancers) > 1 && (balance != VirtualAddress || a.Address == ""):
		return fmt.Sprintf("several hosts have the role lb (%s), so they need a virtual address: set balance to %s, and address to a free one on their network",
			strings.Join(balancers, ", "), VirtualAddress)
	case ours && len(balancers) == 0:
		return fmt.Sprintf("balance is %s, but no host has the role lb", balance)
	case !ours && len(balancers) > 0:
		return fmt.Sprintf("balance is %s, but %s has the role lb: set it to %s or %s, or take the role away", balance, balancers[0], HAProxyHost, VirtualAddress)
	case balance == VirtualAddress && notAddress != nil:
		return "address must be a free IP address for the balancers to hold; a DNS name goes in name"
	case balance == ExistingBalancer && a.Address == "":
		return "address must be that of the existing balancer"
	case (balance == Unbalanced || balance == HAProxyHost) && a.Address != "":
		return fmt.Sprintf("balance is %s, which takes no address: remove it, or set balance to %s or %s", balance, VirtualAddress, ExistingBalancer)
	case balance == Unbalanced && a.Port != 0:
		return "balance is none, which takes no port: remove it"
	}
	return ""
}
