// Package network reports the machine's addresses and asks name servers.
package network

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"slices"

	"github.com/hakube/hakube/pkg/module/internal/hostnet"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// Module gives the network functions.
func Module() state.Module {
	return state.Module{Functions: append(topology(),
		state.Query("network.ip_addrs", "List the machine's IPv4 addresses.", addresses(netip.Addr.Is4)),
		state.Query("network.ip_addrs6", "List the machine's IPv6 addresses.", addresses(netip.Addr.Is6)),
		state.Query("network.get_hostname", "Give the host name.", hostname),
		state.Query("network.resolve", "Ask a name server until it gives a name's addresses.", resolve),
	)}
}

type addressArgs struct {
	Interface       string `arg:"interface" doc:"Only those of this interface."`
	IncludeLoopback bool   `arg:"include_loopback" doc:"Also loopback addresses."`
	CIDR            string `arg:"cidr" doc:"Only those in this range."`
	Type            string `arg:"type" doc:"Only public or private ones."`

	within netip.Prefix
}

// Validate checks the filters.
func (a *addressArgs) Validate() (err error) {
	if a.Type != "" && a.Type != "public" && a.Type != "private" {
		return errors.New("type must be public or private")
	}
	if a.within, err = netip.ParsePrefix(a.CIDR); err != nil && a.CIDR != "" {
		return errors.New("cidr must be a range such as 10.0.0.0/8")
	}
	return nil
}

func (a *addressArgs) admits(address hostnet.Address) bool {
	ip := address.Prefix.Addr()
	public := ip.IsGlobalUnicast() && !ip.IsPrivate()
	return (a.Interface == "" || a.Interface == address.Interface) &&
		(!ip.IsLoopback() || a.IncludeLoopback || a.Interface != "") &&
		(a.CIDR == "" || a.within.Contains(ip)) &&
		(a.Type == "" || public == (a.Type == "public"))
}

func addresses(ofFamily func(netip.Addr) bool) func(context.Context, *state.Env, *addressArgs) (value.Value, error) {
	return func(_ context.Context, _ *state.Env, args *addressArgs) (value.Value, error) {
		all, err := hostnet.Addresses()
		var found []netip.Addr
		for _, a := range all {
			if ofFamily(a.Prefix.Addr()) && args.admits(a) {
				found = append(found, a.Prefix.Addr())
			}
		}
		return sortedList(found), err
	}
}

func sortedList(addrs []netip.Addr) *value.List {
	slices.SortFunc(addrs, netip.Addr.Compare)
	list := value.NewList()
	for _, a := range slices.Compact(addrs) {
		list.Items = append(list.Items, a.String())
	}
	return list
}

func hostname(context.Context, *state.Env, *struct{}) (value.Value, error) { return os.Hostname() }
