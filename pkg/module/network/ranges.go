package network

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/hostnet"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type ipAddress struct{ netip.Addr }

// UnmarshalValue reads an address.
func (a *ipAddress) UnmarshalValue(v value.Value, _ value.Origin) (err error) {
	if a.Addr, err = netip.ParseAddr(value.Str(v)); err != nil {
		return errors.New("must be an IP address")
	}
	return nil
}

type ipRange struct{ netip.Prefix }

// UnmarshalValue reads an address, alone or with a length or a mask after a slash.
func (r *ipRange) UnmarshalValue(v value.Value, _ value.Origin) error {
	text, size, sized := strings.Cut(value.Str(v), "/")
	addr, _ := netip.ParseAddr(text) // the invalid address gives the invalid prefix
	if mask, err := netip.ParseAddr(size); err == nil && mask.Is4() && addr.Is4() {
		if ones, bits := net.IPMask(mask.AsSlice()).Size(); bits != 0 {
			size = strconv.Itoa(ones)
		}
	} else if !sized {
		size = strconv.Itoa(addr.BitLen())
	}
	prefix, err := netip.ParsePrefix(text + "/" + size)
	if r.Prefix = prefix.Masked(); err != nil {
		return errors.New("must be a range such as 10.0.0.0/8 or 10.0.0.0/255.0.0.0")
	}
	return nil
}

func netmask(p netip.Prefix) string {
	mask, _ := netip.AddrFromSlice(net.CIDRMask(p.Bits(), p.Addr().BitLen()))
	return mask.String()
}

type rangeArgs struct {
	Range ipRange `arg:"cidr,required" doc:"The range."`
}

func inSubnet(_ context.Context, _ *state.Env, args *rangeArgs) (value.Value, error) {
	all, err := hostnet.Addresses()
	return slices.ContainsFunc(all, func(a hostnet.Address) bool {
		return !a.Prefix.Addr().IsLoopback() && args.Range.Contains(a.Prefix.Addr())
	}), err
}

type memberArgs struct {
	IPs []ipAddress `arg:"ip_addr,required" doc:"The address; of several, any will do."`
	rangeArgs
}

func ipInSubnet(_ context.Context, _ *state.Env, args *memberArgs) (value.Value, error) {
	return slices.ContainsFunc(args.IPs, func(ip ipAddress) bool { return args.Range.Contains(ip.Addr) }), nil
}

type calcArgs struct {
	IP   string `arg:"ip_addr,required" doc:"The address, with its length after a slash unless netmask is given."`
	Mask string `arg:"netmask" doc:"Its mask or length."`
}

func calcNet(_ context.Context, _ *state.Env, args *calcArgs) (value.Value, error) {
	var r ipRange
	if r.UnmarshalValue(strings.TrimSuffix(args.IP+"/"+args.Mask, "/"), value.Origin{}) != nil {
		return nil, errors.New("ip_addr and netmask must be an address and its mask or length")
	}
	return r.String(), nil
}

func convertCIDR(_ context.Context, _ *state.Env, args *rangeArgs) (value.Value, error) {
	r := args.Range.Prefix
	last := r.Addr().AsSlice()
	for i, mask := range net.CIDRMask(r.Bits(), r.Addr().BitLen()) {
		last[i] |= ^mask
	}
	broadcast, _ := netip.AddrFromSlice(last)
	return value.DictOf("network", r.Addr().String(), "netmask", netmask(r), "broadcast", broadcast.String()), nil
}

type ipArgs struct {
	IP ipAddress `arg:"ip_addr,required" doc:"The address."`
}

func isLocal(ip netip.Addr) bool { return ip.IsPrivate() || ip.IsLoopback() || ip.IsLinkLocalUnicast() }

func tellsOf(test func(netip.Addr) bool) func(context.Context, *state.Env, *ipArgs) (value.Value, error) {
	return func(_ context.Context, _ *state.Env, args *ipArgs) (value.Value, error) {
		return test(args.IP.Addr), nil
	}
}
