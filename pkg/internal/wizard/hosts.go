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

// askHosts asks for the hosts of each role, and then how to balance if that has become a question.
func (w *Wizard) askHosts(ctx context.Context) error {
	mastersBefore, shared := len(w.withRole(inventory.Master)), w.Own.SharedSSH()
	var masters, workers, members []inventory.Node
	ssh := shared
	err := w.ask(ctx, "Hosts, by the names or addresses that ssh takes, as in: m1 m2 w[01:10] 10.0.0.7",
		w.hostsQuestion("Masters", "They run the API. Three survive the loss of one.", w.withRole(inventory.Master), &masters, atLeastOne),
		w.hostsQuestion("Workers", "They run your workloads. A master may be one too.", w.withRole(inventory.Worker), &workers, nil),
		w.hostsQuestion("etcd members", "An odd number; or leave it empty, and hakube chooses.", w.withRole(inventory.Etcd), &members, oddOrNone),
		question("ssh user", "root, or one who may sudo. Empty leaves it to ssh's configuration.", new(ssh.User), into(&ssh.User, inventory.ParseSSHUser)),
		question("ssh jump host", "[USER@]HOST[:PORT], if the hosts are behind one.", new(ssh.Jump), into(&ssh.Jump, inventory.ParseSSHJump)),
	)
	if err != nil {
		return err
	}
	w.giveRoles(map[string][]inventory.Node{inventory.Master: masters, inventory.Worker: workers, inventory.Etcd: members})
	// Hosts that had settings of their own keep them, unless the answer has changed.
	for i := range w.Own.Hosts {
		own := &w.Own.Hosts[i].SSH
		if ssh.User != shared.User {
			own.User = ssh.User
		}
		if ssh.Jump != shared.Jump {
			own.Jump = ssh.Jump
		}
	}
	if len(masters) > 1 && mastersBefore <= 1 {
		return w.askBalance(ctx)
	}
	return nil
}

// hostsQuestion starts from the hosts ids. counts, if set, judges their number.
func (w *Wizard) hostsQuestion(title, help string, ids []string, hosts *[]inventory.Node, counts func(int) error) huh.Field {
	return question(title, help, new(strings.Join(ids, " ")), func(text string) (err error) {
		if *hosts, err = w.parseHosts(text); err != nil || counts == nil {
			return err
		}
		return counts(len(*hosts))
	})
}

func atLeastOne(count int) error {
	if count == 0 {
		return errors.New("name at least one host")
	}
	return nil
}

func oddOrNone(count int) error {
	if count > 0 && count%2 == 0 {
		return fmt.Errorf("these are %d, but the number must be odd: add one, or take one away", count)
	}
	return nil
}

func (w *Wizard) withRole(role string) []string {
	return (&inventory.Inventory{Nodes: w.Own.Hosts}).WithRole(role)
}

// parseHosts gives the hosts of an answer: those that are known, by id or as ssh reaches them, or new ones.
func (w *Wizard) parseHosts(text string) (hosts []inventory.Node, _ error) {
	shared, seen := w.Own.SharedSSH(), map[string]bool{}
	for _, pattern := range items(text) {
		if strings.Contains(pattern, "@") {
			return nil, fmt.Errorf("%.64s: leave the user out here; there is a question for it", pattern)
		}
		names, port, err := inventory.ExpandHosts(pattern)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			host, err := w.hostNamed(name, port, shared)
			if err != nil {
				return nil, err
			} else if seen[host.ID] {
				return nil, fmt.Errorf("%s is named twice", host.ID)
			}
			hosts, seen[host.ID] = append(hosts, host), true
		}
	}
	return hosts, nil
}

func (w *Wizard) hostNamed(name string, port uint16, shared inventory.SSH) (inventory.Node, error) {
	host := inventory.Node{SSH: shared}
	known := slices.IndexFunc(w.Own.Hosts, func(h inventory.Node) bool { return strings.EqualFold(h.ID, name) })
	if known < 0 {
		known = slices.IndexFunc(w.Own.Hosts, func(h inventory.Node) bool { return h.SSH.Host == name && (port == 0 || h.SSH.Port == port) })
	}
	if known >= 0 {
		host = w.Own.Hosts[known]
	} else if id, err := inventory.ParseID(idFor(name)); err != nil {
		return host, fmt.Errorf("%.64s is no address, and as a node's name it %w", name, err)
	} else {
		host.ID, host.SSH.Host = id, name
	}
	if port != 0 {
		host.SSH.Port = port
	}
	return host, nil
}

// idFor makes a name of an IPv6 address, which unlike one of IPv4 cannot be a node's.
func idFor(name string) string {
	if strings.Contains(name, ":") {
		return "ip-" + strings.TrimRight(strings.ReplaceAll(name, ":", "-"), "-")
	}
	return name
}

// giveRoles gives each of some roles to exactly these hosts, and drops the hosts that have no role left.
func (w *Wizard) giveRoles(holders map[string][]inventory.Node) {
	hosts, shared := w.Own.Hosts, w.Own.SharedSSH()
	for i := range hosts {
		hosts[i].Roles = slices.DeleteFunc(slices.Clone(hosts[i].Roles), func(role string) bool {
			_, asked := holders[role]
			return asked
		})
	}
	for _, role := range []string{inventory.Master, inventory.Worker, inventory.Etcd, inventory.Balancer} {
		for _, holder := range holders[role] {
			i := slices.IndexFunc(hosts, func(h inventory.Node) bool { return h.ID == holder.ID })
			if i < 0 {
				i, hosts = len(hosts), append(hosts, holder)
			} else if holder.SSH.Port != shared.Port {
				hosts[i].SSH.Port = holder.SSH.Port
			}
			hosts[i].Roles = slices.Sorted(slices.Values(append(hosts[i].Roles, role)))
		}
	}
	w.Own.Hosts = slices.DeleteFunc(hosts, func(h inventory.Node) bool { return len(h.Roles) == 0 })
}
