package hkmaster

import (
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hakube/hakube/pkg/internal/report"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

type minionJSON struct {
	ID            string          `json:"id"`
	Roles         []string        `json:"roles"`
	Connected     bool            `json:"connected"`
	State         string          `json:"state"`
	Fingerprint   string          `json:"fingerprint"`
	Version       string          `json:"version,omitempty"`
	Address       string          `json:"address,omitempty"`
	LastHeartbeat string          `json:"last_heartbeat,omitempty"`
	Clash         string          `json:"clash,omitempty"`
	Grains        json.RawMessage `json:"grains,omitempty"`
}

func minionOf(m *hakubev1.Minion) minionJSON {
	return minionJSON{
		ID: m.GetId(), Roles: texts(m.GetRoles()), Connected: m.GetConnected(), State: m.GetState().Word(),
		Fingerprint: m.GetKeyFingerprint(), Version: m.GetVersion(), Address: m.GetRemoteAddress(),
		LastHeartbeat: when(m.GetLastHeartbeat()), Clash: m.GetClash(),
	}
}

func (m minionJSON) condition() string {
	switch {
	case m.State != "accepted":
		return m.State + " (key " + m.Fingerprint + ")"
	case m.Clash != "":
		return "connected; a second process claims its identity from " + m.Clash
	case m.Connected:
		return "connected"
	}
	return "disconnected"
}

func (c commands) minion() *cobra.Command {
	return group("minion", "Manage the minions' identities",
		c.client("list", "List the minions, pending ones too", cobra.NoArgs, listMinions),
		c.client("show ID", "Show a minion and its grains", cobra.ExactArgs(1), showMinion),
		c.minionDeploy(),
		c.minionAccept(),
		c.client("reject ID", "Refuse a pending minion", cobra.ExactArgs(1), func(o operator, args []string) error {
			_, err := o.fleet.RejectMinion(o.Context(), &hakubev1.RejectMinionRequest{Id: args[0]})
			return o.confirm(args[0], "rejected", err)
		}),
		c.client("delete ID", "Cut a minion off, and free its id", cobra.ExactArgs(1), func(o operator, args []string) error {
			_, err := o.fleet.DeleteMinion(o.Context(), &hakubev1.DeleteMinionRequest{Id: args[0]})
			return o.confirm(args[0], "deleted", err)
		}),
	)
}

func (c commands) minionAccept() *cobra.Command {
	var request hakubev1.AcceptMinionRequest
	cmd := c.client("accept ID", "Admit a pending minion", cobra.ExactArgs(1), func(o operator, args []string) error {
		request.Id = args[0]
		_, err := o.fleet.AcceptMinion(o.Context(), &request)
		return o.confirm(args[0], "accepted", err)
	})
	cmd.Flags().StringSliceVar(&request.Roles, "roles", nil, "its `roles`")
	cmd.Flags().StringVar(&request.KeyFingerprint, "fingerprint", "", "the `fingerprint` that its key must have, from the minion's log")
	return cmd
}

func (o operator) confirm(id, state string, err error) error {
	if err != nil {
		return err
	}
	return o.result(struct {
		ID    string `json:"id"`
		State string `json:"state"`
	}{id, state}, func() { o.say("%s %s", state, id) })
}

func listMinions(o operator, _ []string) error {
	response, err := o.fleet.ListMinions(o.Context(), &hakubev1.ListMinionsRequest{})
	if err != nil {
		return err
	}
	return o.printMinions(response.GetMinions())
}

func (o operator) printMinions(minions []*hakubev1.Minion) error {
	list := each(minions, minionOf)
	return o.result(list, func() {
		table(o, "ID\tROLES\tVERSION\tSTATE", list, func(m minionJSON) []string {
			return []string{m.ID, strings.Join(m.Roles, ","), m.Version, m.condition()}
		})
	})
}

func showMinion(o operator, args []string) error {
	response, err := o.fleet.GetMinion(o.Context(), &hakubev1.GetMinionRequest{Id: args[0]})
	if err != nil {
		return err
	}
	m := minionOf(response.GetMinion())
	m.Grains = response.GetGrainsJson()
	encoded, err := json.Marshal(m)
	if err != nil {
		return err
	}
	shown, err := value.FromJSON(encoded)
	if err != nil {
		return err
	}
	return o.result(m, func() { report.Return(o.OutOrStdout(), m.ID, shown) })
}
