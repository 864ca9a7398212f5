package wizard

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"text/tabwriter"

	"golang.org/x/sync/errgroup"

	"github.com/hakube/hakube/pkg/inventory"
)

const probesAtOnce = 32

// probeHosts looks once at each host that has no address, and fills in what is empty.
func (w *Wizard) probeHosts(ctx context.Context) {
	var due []*inventory.Node
	for i, host := range w.Own.Hosts {
		if _, done := w.probed[host.SSH]; !done && host.Address == "" {
			due = append(due, &w.Own.Hosts[i])
		}
	}
	if len(due) == 0 {
		return
	}
	w.say("Looking at the hosts ...")
	found, failures := make([]Found, len(due)), make([]error, len(due))
	var group errgroup.Group
	group.SetLimit(probesAtOnce)
	for i, host := range due {
		group.Go(func() error {
			found[i], failures[i] = w.Probe(ctx, *host)
			return nil
		})
	}
	if _ = group.Wait(); ctx.Err() != nil {
		return
	}
	var text strings.Builder
	var unnamed bool
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for i, host := range due {
		if w.probed[host.SSH] = found[i]; failures[i] != nil {
			_, _ = fmt.Fprintf(table, "  %s\t%s\n", host.ID, strings.Join(strings.Fields(failures[i].Error()), " "))
			unnamed = unnamed || namedByAddress(host)
			continue
		}
		_, _ = fmt.Fprintf(table, "  %s\thost name %s, with %s\n", host.ID, cmp.Or(found[i].Hostname, "unknown"), cmp.Or(strings.Join(found[i].Held, ", "), "no address"))
		w.fillIn(host, found[i])
	}
	if _ = table.Flush(); slices.ContainsFunc(failures, func(err error) bool { return err != nil }) {
		text.WriteString("A host that did not answer can stay: its address is detected when it joins.\n")
	}
	if unnamed {
		text.WriteString("One that you gave by address would have that as its node's name. To rename it, answer No.\n")
	}
	w.say("%s", strings.TrimSuffix(text.String(), "\n"))
}

func (w *Wizard) fillIn(host *inventory.Node, found Found) {
	if host.Address = found.Address; len(host.Public) == 0 {
		host.Public = found.Public
	}
	// A host that was typed as an address takes its host name, unless a minion already has the id.
	if namedByAddress(host) && !found.Enrolled {
		if id, err := w.freeID(found.Hostname, -1); err == nil && !strings.HasPrefix(id+".", "localhost.") {
			host.ID = id
		}
	}
}

func namedByAddress(host *inventory.Node) bool {
	_, err := netip.ParseAddr(host.SSH.Host)
	return err == nil && host.ID == strings.ToLower(idFor(host.SSH.Host))
}
