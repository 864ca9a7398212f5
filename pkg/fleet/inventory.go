package fleet

import (
	"maps"
	"net/netip"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (f *Fleet) loadInventory() error {
	hosts, err := store.List[hakubev1.ListedHost](f.store, store.Hosts, "")
	f.listed = map[string]*hakubev1.ListedHost{}
	for _, host := range hosts {
		f.listed[host.GetId()] = host
	}
	return err
}

// Inventory gives the listed hosts in order of id. They must not be changed.
func (f *Fleet) Inventory() (hosts []*hakubev1.ListedHost) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for _, id := range slices.Sorted(maps.Keys(f.listed)) {
		hosts = append(hosts, f.listed[id])
	}
	return hosts
}

// Listed gives one host of the inventory, which must not be changed, or nil.
func (f *Fleet) Listed(id string) *hakubev1.ListedHost {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.listed[id]
}

// SetInventory replaces the list whole. No minion's roles change by that.
func (f *Fleet) SetInventory(hosts []*hakubev1.ListedHost) error {
	listed, err := indexHosts(hosts)
	if err != nil {
		return err
	}
	return f.update(func(c *change) error {
		before := f.listed
		for id := range before {
			if listed[id] == nil {
				c.ops = append(c.ops, store.Delete(store.Hosts, id))
			}
		}
		for id, host := range listed {
			c.ops = append(c.ops, store.Put(store.Hosts, id, host))
		}
		f.listed, c.undo = listed, append(c.undo, func() { f.listed = before })
		return nil
	})
}

func indexHosts(hosts []*hakubev1.ListedHost) (map[string]*hakubev1.ListedHost, error) {
	listed, owners := map[string]*hakubev1.ListedHost{}, map[netip.Addr]string{}
	for _, host := range hosts {
		id := host.GetId()
		if err := checkMinionID(id); err != nil {
			return nil, err
		} else if err := checkRoles(host.GetRoles()...); err != nil {
			return nil, err
		} else if listed[id] != nil {
			return nil, refusal.BadInput("%s is listed twice", id)
		}
		listed[id] = proto.CloneOf(host)
		listed[id].Roles = sortedSet(host.GetRoles())
		if host.GetAddress() == "" {
			continue
		}
		address, err := netip.ParseAddr(host.GetAddress())
		if address = address.Unmap(); err != nil || address.Zone() != "" {
			return nil, refusal.BadInput("the address of %s, %.64q, is not an IP address", id, host.GetAddress())
		} else if owner := owners[address]; owner != "" {
			return nil, refusal.BadInput("%s and %s both have the address %s", owner, id, address)
		}
		listed[id].Address, owners[address] = address.String(), id
	}
	return listed, nil
}
