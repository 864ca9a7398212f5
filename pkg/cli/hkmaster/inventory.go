package hkmaster

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (c commands) inventories() []*cobra.Command {
	return []*cobra.Command{c.initCluster(), group("inventory", "Manage the list of the machines that are to make the cluster",
		c.inventoryImport(),
		c.client("show", "List the inventory's hosts, and how far each has come", cobra.NoArgs, showInventory),
	)}
}

type listedHostJSON struct {
	ID         string   `json:"id"`
	Address    string   `json:"address"`
	SSHHost    string   `json:"ssh_host"`
	SSHUser    string   `json:"ssh_user,omitempty"`
	SSHPort    uint32   `json:"ssh_port,omitempty"`
	SSHKeyFile string   `json:"ssh_key_file,omitempty"`
	SSHJump    string   `json:"ssh_jump,omitempty"`
	Roles      []string `json:"roles"`
	// State is its minion's, or "not enrolled".
	State string `json:"state"`
	// Lacks are the listed roles that an accepted minion does not have.
	Lacks []string `json:"lacks"`
}

const notEnrolled = "not enrolled"

// listedStates sets the inventory's hosts beside the minions that have their ids.
func (o operator) listedStates(hosts []*hakubev1.ListedHost) ([]listedHostJSON, error) {
	response, err := o.fleet.ListMinions(o.Context(), &hakubev1.ListMinionsRequest{})
	minions := map[string]*hakubev1.Minion{}
	for _, m := range response.GetMinions() {
		minions[m.GetId()] = m
	}
	return each(hosts, func(h *hakubev1.ListedHost) listedHostJSON {
		ssh := h.GetSsh()
		shown := listedHostJSON{
			ID: h.GetId(), Address: h.GetAddress(), Roles: texts(h.GetRoles()), State: notEnrolled, Lacks: []string{},
			SSHHost: ssh.GetHost(), SSHUser: ssh.GetUser(), SSHPort: ssh.GetPort(), SSHKeyFile: ssh.GetKeyFile(), SSHJump: ssh.GetJump(),
		}
		m := minions[h.GetId()]
		if m != nil {
			shown.State = m.GetState().Word()
		}
		if m.GetState() == hakubev1.MinionState_MINION_STATE_ACCEPTED {
			shown.Lacks = slices.DeleteFunc(texts(h.GetRoles()), func(role string) bool { return slices.Contains(m.GetRoles(), role) })
		}
		return shown
	}), err
}

func showInventory(o operator, _ []string) error {
	response, err := hakubev1.NewInventoryServiceClient(o.conn).GetInventory(o.Context(), &hakubev1.GetInventoryRequest{})
	if err != nil {
		return err
	}
	hosts, err := o.listedStates(response.GetHosts())
	if err != nil {
		return err
	}
	return o.result(hosts, func() {
		if len(hosts) == 0 {
			o.note(`No host is listed: "hkmaster init" or "hkmaster inventory import PATH" lists some.`)
			return
		}
		table(o, "ID\tROLES\tADDRESS\tSSH\tSTATE", hosts, func(h listedHostJSON) []string {
			state := h.State
			if len(h.Lacks) > 0 {
				state += ", but lacks " + strings.Join(h.Lacks, ",")
			}
			return []string{h.ID, strings.Join(h.Roles, ","), h.Address, strings.TrimPrefix(h.SSHUser+"@"+h.SSHHost, "@"), state}
		})
		if steps := stepsToEnrol(hosts); len(steps) > 0 {
			o.note("\nNext:\n  %s", strings.Join(steps, "\n  "))
		}
	})
}

// stepsToEnrol are the commands after which every listed host has its roles.
func stepsToEnrol(hosts []listedHostJSON) (steps []string) {
	if slices.ContainsFunc(hosts, func(h listedHostJSON) bool { return h.State == notEnrolled }) {
		steps = append(steps, "hkmaster minion deploy")
	}
	lacking := map[string][]string{}
	for _, h := range hosts {
		if h.State == "pending" {
			steps = append(steps, "hkmaster minion accept "+h.ID)
		}
		for _, role := range h.Lacks {
			lacking[role] = append(lacking[role], h.ID)
		}
	}
	for _, role := range slices.Sorted(maps.Keys(lacking)) {
		steps = append(steps, "hkmaster role add L@"+strings.Join(lacking[role], ",")+" "+role)
	}
	return steps
}
