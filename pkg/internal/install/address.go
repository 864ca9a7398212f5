package install

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

var hostName = regexp.MustCompile(`^\w[\w.-]*$`)

// MasterAddress gives what an operator wrote as HOST:PORT, by default with the offer's port.
func MasterAddress(given string, offer *hakubev1.OfferMinionResponse) (string, error) {
	host, port, err := net.SplitHostPort(given)
	if err != nil {
		host, port = strings.Trim(given, "[]"), fmt.Sprint(offer.GetPort())
	}
	address, err := netip.ParseAddr(host)
	known := err == nil && address.Zone() == "" || hostName.MatchString(host)
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || !known {
		return "", fmt.Errorf("the master %.64q is not HOST or HOST:PORT", given)
	}
	return net.JoinHostPort(host, port), nil
}

// GuessMaster picks among the master's own addresses, given a host's SSH_CONNECTION if there is one: that from which
// the login came; else, as through a jump host, one on the host's network; else the first.
func GuessMaster(offer *hakubev1.OfferMinionResponse, connection string) (string, error) {
	var networks []netip.Prefix
	for _, text := range offer.GetNetworks() {
		if network, err := netip.ParsePrefix(text); err == nil {
			networks = append(networks, network)
		}
	}
	if len(networks) == 0 {
		return "", errors.New("the master's machine has no address that others could dial: give --master")
	}
	var client, host netip.Addr
	if ends := strings.Fields(connection); len(ends) == 4 {
		client, _ = netip.ParseAddr(ends[0]) // the zero address matches nothing
		host, _ = netip.ParseAddr(ends[2])
	}
	best := slices.IndexFunc(networks, func(n netip.Prefix) bool { return n.Addr() == client })
	if best < 0 {
		best = slices.IndexFunc(networks, func(n netip.Prefix) bool { return n.Contains(host) })
	}
	return MasterAddress(networks[max(best, 0)].Addr().String(), offer)
}
