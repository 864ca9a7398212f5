package network

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/hakube/hakube/pkg/module/internal/hostnet"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

func describeInterfaces() (*value.Dict, error) {
	links, err := hostnet.Dump(netlink.LinkList)
	if err != nil {
		return nil, err
	}
	addrs, err := hostnet.Dump(func() ([]netlink.Addr, error) { return netlink.AddrList(nil, netlink.FAMILY_ALL) })
	all := value.NewDict()
	for _, link := range links {
		attrs := link.Attrs()
		d := value.DictOf("up", attrs.Flags&net.FlagUp != 0)
		// netlink leaves out an address of zeros.
		if hardware := attrs.HardwareAddr.String(); hardware != "" {
			d.Set("hwaddr", hardware)
		} else if attrs.Flags&net.FlagLoopback != 0 {
			d.Set("hwaddr", "00:00:00:00:00:00")
		}
		if i := slices.IndexFunc(links, func(l netlink.Link) bool { return l.Attrs().Index == attrs.ParentIndex }); i >= 0 && attrs.NetNsID < 0 {
			d.Set("parent", links[i].Attrs().Name)
		}
		for _, addr := range addrs {
			if addr.LinkIndex == attrs.Index {
				addAddress(d, addr)
			}
		}
		all.Set(attrs.Name, d)
	}
	return all, err
}

func addAddress(to *value.Dict, addr netlink.Addr) {
	prefix, key := hostnet.Prefix(addr.IPNet), "inet"
	item := value.DictOf("address", prefix.Addr().String())
	if prefix.Addr().Is6() {
		key = "inet6"
		item.Set("prefixlen", strconv.Itoa(prefix.Bits()))
		item.Set("scope", map[int]string{unix.RT_SCOPE_UNIVERSE: "global", unix.RT_SCOPE_SITE: "site", unix.RT_SCOPE_LINK: "link", unix.RT_SCOPE_HOST: "host"}[addr.Scope])
	} else {
		item.Set("netmask", netmask(prefix))
		if item.Set("broadcast", nil); addr.Broadcast != nil && !addr.Broadcast.IsUnspecified() {
			item.Set("broadcast", addr.Broadcast.String())
		}
		if item.Set("label", addr.Label); addr.Flags&unix.IFA_F_SECONDARY != 0 {
			item.Set("type", key)
			key = "secondary"
		}
	}
	if list, ok := to.Get(key); ok {
		list.(*value.List).AppendAt(item, value.Origin{})
	} else {
		to.Set(key, value.NewList(item))
	}
}

func allInterfaces(context.Context, *state.Env, *struct{}) (value.Value, error) {
	return describeInterfaces()
}

type interfaceArgs struct {
	Name string `arg:"iface,required" doc:"The interface."`
}

// ofInterface gives a function that looks a path up in an interface's description.
func ofInterface(path string) func(context.Context, *state.Env, *interfaceArgs) (value.Value, error) {
	return func(_ context.Context, _ *state.Env, args *interfaceArgs) (value.Value, error) {
		all, err := describeInterfaces()
		if err != nil {
			return nil, err
		}
		described, ok := all.Get(args.Name)
		if !ok {
			return nil, state.Missing("there is no interface %s, only %s", args.Name, value.Repr(value.NewList(all.Keys()...)))
		}
		if found, ok := value.Lookup(described, path, ":"); ok {
			return found, nil
		}
		return "", nil
	}
}

type subnetsArgs struct {
	Interfaces []string `arg:"interfaces" doc:"Only those of these interfaces."`
}

func subnets(ofFamily func(netip.Addr) bool) func(context.Context, *state.Env, *subnetsArgs) (value.Value, error) {
	return func(_ context.Context, _ *state.Env, args *subnetsArgs) (value.Value, error) {
		all, err := hostnet.Addresses()
		var found []netip.Prefix
		for _, a := range all {
			if ip := a.Prefix.Addr(); ofFamily(ip) && !ip.IsLoopback() && (args.Interfaces == nil || slices.Contains(args.Interfaces, a.Interface)) {
				found = append(found, a.Prefix.Masked())
			}
		}
		slices.SortFunc(found, netip.Prefix.Compare)
		list := value.NewList()
		for _, prefix := range slices.Compact(found) {
			list.Items = append(list.Items, prefix.String())
		}
		return list, err
	}
}
