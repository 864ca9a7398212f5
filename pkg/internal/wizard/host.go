package wizard

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"charm.land/huh/v2"

	"github.com/hakube/hakube/pkg/inventory"
)

// askHost lets the user pick one host, and correct what was typed or found.
func (w *Wizard) askHost(ctx context.Context) error {
	var chosen int
	options := make([]huh.Option[int], len(w.Own.Hosts))
	for i, host := range w.Own.Hosts {
		options[i] = huh.NewOption(host.ID, i)
	}
	if err := w.ask(ctx, "", huh.NewSelect[int]().Title("Which host?").Options(options...).Value(&chosen)); err != nil {
		return err
	}
	host := w.Own.Hosts[chosen]
	found := w.probed[host.SSH]
	idHelp, addressHelp := "The minion's id, and the node's name.", "The one that the cluster uses. Empty has it detected."
	if found.Hostname != "" {
		idHelp += " Its host name is " + found.Hostname + "."
	}
	if len(found.Held) > 0 {
		addressHelp += " It has " + strings.Join(found.Held, ", ") + "."
	}
	err := w.ask(ctx, "The host "+host.ID,
		question("Id", idHelp, new(host.ID), required(&host.ID, func(text string) (string, error) { return w.freeID(text, chosen) })),
		question("Address", addressHelp, new(host.Address), into(&host.Address, inventory.ParseAddress)),
		question("Public addresses and names", "A master's or balancer's go into the API's certificate.", new(strings.Join(host.Public, " ")), into(&host.Public, parseNames)),
		question("ssh host", "HOST[:PORT]", new(hostAndPort(host.SSH)), func(text string) error { return parseHostAndPort(text, &host.SSH) }),
		question("ssh user", "Empty leaves it to ssh's configuration.", new(host.SSH.User), into(&host.SSH.User, inventory.ParseSSHUser)),
	)
	if host.Address == "" && w.Own.Hosts[chosen].Address != "" {
		w.probed[host.SSH] = found // an address that was taken out is not filled in again
	}
	w.Own.Hosts[chosen] = host
	return err
}

func (w *Wizard) freeID(text string, holder int) (string, error) {
	id, err := inventory.ParseID(text)
	if i := slices.IndexFunc(w.Own.Hosts, func(h inventory.Node) bool { return h.ID == id }); err == nil && i >= 0 && i != holder {
		return "", errors.New("is the id of another host")
	}
	return id, err
}

func parseNames(text string) (names []string, _ error) {
	for _, item := range items(text) {
		name, err := inventory.ParseName(item)
		if err != nil {
			return nil, fmt.Errorf("has %.64q, which %w", item, err)
		}
		names = append(names, name)
	}
	return names, nil
}

func hostAndPort(ssh inventory.SSH) string {
	return inventory.Node{SSH: inventory.SSH{Host: ssh.Host, Port: ssh.Port}}.Route()
}

func parseHostAndPort(text string, ssh *inventory.SSH) error {
	hosts, port, err := inventory.ExpandHosts(text)
	if err != nil || len(hosts) != 1 {
		return errors.New("this must be one name or address, with :PORT if needed")
	}
	ssh.Host, ssh.Port = hosts[0], port
	return nil
}
