package wizard

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"charm.land/huh/v2"

	"github.com/hakube/hakube/pkg/inventory"
)

// askBalance asks how outside clients reach the API, and then what that way needs.
func (w *Wizard) askBalance(ctx context.Context) error {
	api := w.Own.API
	api.Balance = cmp.Or(api.Balance, inventory.VirtualAddress)
	err := w.ask(ctx, "", huh.NewSelect[string]().Title("How do outside clients reach the API?").
		Description("The nodes themselves need no balancer.").
		Options(
			huh.NewOption("A virtual address, which moves between hosts of one network", inventory.VirtualAddress),
			huh.NewOption("One host that runs haproxy", inventory.HAProxyHost),
			huh.NewOption("A balancer that I already have", inventory.ExistingBalancer),
			huh.NewOption("No balancer: through one master", inventory.Unbalanced),
		).Value(&api.Balance))
	if err != nil {
		return err
	}
	if api.Balance != w.Own.API.Balance {
		api.Address, api.Port = "", 0
	}
	var balancers []inventory.Node
	title, fields := w.balanceQuestions(&api, &balancers)
	name := question("DNS name", "One that leads there, for kubeconfigs and the certificate. May be empty.", new(api.Name), into(&api.Name, inventory.ParseName))
	if err := w.ask(ctx, title, append(fields, name)...); err != nil {
		return err
	}
	w.Own.API = api
	w.giveRoles(map[string][]inventory.Node{inventory.Balancer: balancers})
	return nil
}

func (w *Wizard) balanceQuestions(api *inventory.API, balancers *[]inventory.Node) (title string, fields []huh.Field) {
	port := question("Port", "Empty means 8443.", new(portText(api.Port)), into(&api.Port, inventory.ParsePort))
	present := w.withRole(inventory.Balancer)
	switch api.Balance {
	case inventory.VirtualAddress:
		if len(present) == 0 {
			present = w.withRole(inventory.Master)
		}
		return "A virtual address", []huh.Field{
			question("Address", "A free one on the network of the hosts below.", new(api.Address), required(&api.Address, inventory.ParseAddress)),
			w.hostsQuestion("Hosts that share it", "They run haproxy and keepalived: masters, or hosts of their own.", present, balancers, atLeastOne),
			port,
		}
	case inventory.HAProxyHost:
		return "One host that runs haproxy", []huh.Field{
			w.hostsQuestion("Host", "Clients use its own address, and so do not survive its loss.", present, balancers, exactlyOne),
			port,
		}
	case inventory.ExistingBalancer:
		return "Your own balancer", []huh.Field{
			question("Address or name", "Have it pass TCP through to port 6443 of "+strings.Join(w.withRole(inventory.Master), ", ")+".",
				new(api.Address), required(&api.Address, inventory.ParseName)),
			port,
		}
	}
	return "No balancer", nil
}

func exactlyOne(count int) error {
	if count > 1 {
		return errors.New("name one host: several balancers need a virtual address")
	}
	return atLeastOne(count)
}
