package network

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/hakube/hakube/pkg/module/internal/hostnet"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

var routeFamilies = map[string]int{"": netlink.FAMILY_ALL, "inet": netlink.FAMILY_V4, "inet6": netlink.FAMILY_V6}

type familyArgs struct {
	Family string `arg:"family" doc:"Only those of inet or inet6."`
}

// Validate checks the family.
func (a *familyArgs) Validate() error {
	if _, ok := routeFamilies[a.Family]; !ok {
		return errors.New("family must be inet or inet6")
	}
	return nil
}

// linkName is "" for an interface that has just gone.
func linkName(index int) string {
	if link, err := netlink.LinkByIndex(index); err == nil {
		return link.Attrs().Name
	}
	return ""
}

// routes lists a route that has several next hops once for each.
func routes(onlyDefault bool) func(context.Context, *state.Env, *familyArgs) (value.Value, error) {
	return func(_ context.Context, _ *state.Env, args *familyArgs) (value.Value, error) {
		all, err := hostnet.Dump(func() ([]netlink.Route, error) { return netlink.RouteList(nil, routeFamilies[args.Family]) })
		list := value.NewList()
		for _, route := range all {
			to := hostnet.Prefix(route.Dst)
			if route.Type != unix.RTN_UNICAST || !to.IsValid() || onlyDefault && to.Bits() > 0 {
				continue
			}
			if len(route.MultiPath) == 0 {
				list.Items = append(list.Items, describeRoute(to, route.Gw, route.LinkIndex))
			}
			for _, hop := range route.MultiPath {
				list.Items = append(list.Items, describeRoute(to, hop.Gw, hop.LinkIndex))
			}
		}
		return list, err
	}
}

func describeRoute(to netip.Prefix, gateway net.IP, link int) *value.Dict {
	d := value.DictOf("addr_family", "inet6", "destination", to.String(), "gateway", "::", "netmask", "")
	if to.Addr().Is4() {
		d = value.DictOf("addr_family", "inet", "destination", to.Addr().String(), "gateway", "0.0.0.0", "netmask", netmask(to))
	}
	if d.Set("flags", "U"); gateway != nil {
		d.Set("gateway", gateway.String())
		d.Set("flags", "UG")
	}
	d.Set("interface", linkName(link))
	return d
}

type getRouteArgs struct {
	IP ipAddress `arg:"ip,required" doc:"The address."`
}

func getRoute(_ context.Context, _ *state.Env, args *getRouteArgs) (value.Value, error) {
	found, err := netlink.RouteGet(args.IP.AsSlice())
	if err != nil || len(found) == 0 {
		return nil, errors.Join(fmt.Errorf("there is no route to %s", args.IP), err)
	}
	text := func(ip net.IP) value.Value {
		if ip == nil {
			return nil
		}
		return ip.String()
	}
	return value.DictOf("destination", args.IP.String(), "gateway", text(found[0].Gw), "interface", linkName(found[0].LinkIndex), "source", text(found[0].Src)), nil
}
