package hkmaster

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/internal/install"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/sshrun"
	"github.com/hakube/hakube/pkg/inventory"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

type deployedJSON struct {
	ID string `json:"id"`
	// Status is deployed, unchanged, unreachable or failed.
	Status string `json:"status"`
	Master string `json:"master,omitempty"`
	Error  string `json:"error,omitempty"`

	cause error
}

func deployedOf(id, master string, err error) deployedJSON {
	switch {
	case errors.Is(err, sshrun.ErrUnreachable):
		return deployedJSON{id, "unreachable", master, strings.TrimPrefix(err.Error(), "unreachable: "), err}
	case err != nil:
		return deployedJSON{id, "failed", master, err.Error(), err}
	case master == "":
		return deployedJSON{ID: id, Status: "unchanged"}
	}
	return deployedJSON{ID: id, Status: "deployed", Master: master}
}

type deployFlags struct {
	sourceFlags
	ssh       sshrun.Client
	user, key string
	parallel  int
	reinstall bool
	timeout   duration
}

func (c commands) minionDeploy() *cobra.Command {
	f := deployFlags{timeout: duration(30 * time.Second)}
	cmd := c.client("deploy [ID]...", "Install and enrol minions on the inventory's hosts, over ssh", cobra.ArbitraryArgs, f.run)
	flags := cmd.Flags()
	f.register(flags)
	// By default sshd, as on a jump host, turns some logins away once ten are under way.
	flags.IntVar(&f.parallel, "parallel", 8, "the `number` of hosts to work on at once")
	flags.Var(&f.timeout, "timeout", "how long each minion has to connect")
	flags.BoolVar(&f.reinstall, "reinstall", false, "also take hosts whose minions are connected")
	flags.BoolVar(&f.ssh.AcceptNewKeys, "accept-new-host-keys", false, "trust and record the keys of hosts that ssh does not know yet")
	flags.StringVar(&f.user, "ssh-user", "", "the `user` to log in as, where the inventory names none")
	flags.StringVar(&f.key, "ssh-key", "", "the private key's `file`, where the inventory names none")
	flags.StringVar(&f.ssh.ConfigFile, "ssh-config", "", "a `file` to use in place of ~/.ssh/config")
	flags.StringVar(&f.ssh.As, "ssh-as", "", "the local `user` who runs ssh (default: you, also under sudo)")
	return cmd
}

func (f *deployFlags) run(o operator, ids []string) error {
	if f.parallel < 1 {
		return exit.Usage(errors.New("--parallel must be 1 or more"))
	}
	hosts, err := f.hosts(o, ids)
	if err != nil {
		return err
	}
	d := install.Deployment{
		SSH: f.ssh.Run, Fleet: o.fleet, Programs: hakubev1.NewDeploymentServiceClient(o.conn), Reinstall: f.reinstall, Patience: time.Duration(f.timeout),
	}
	if d.Offer, d.Master, err = f.offer(o, 0); err != nil {
		return err
	}
	var (
		results = make([]deployedJSON, len(hosts))
		working errgroup.Group
		noting  sync.Mutex
	)
	working.SetLimit(f.parallel)
	for i, host := range hosts {
		working.Go(func() error {
			master, err := d.Deploy(o.Context(), host)
			results[i] = deployedOf(host.GetId(), master, err)
			noting.Lock()
			defer noting.Unlock()
			o.note("%s: %s", host.GetId(), results[i].Status)
			return nil
		})
	}
	_ = working.Wait() // the failures are in results
	return errors.Join(o.result(results, func() {
		table(o, "ID\tSTATUS\tMASTER\tREASON", results, func(r deployedJSON) []string { return []string{r.ID, r.Status, r.Master, r.Error} })
	}), f.failure(results))
}

// hosts gives those of the inventory that are named, or all.
func (f *deployFlags) hosts(o operator, ids []string) ([]*hakubev1.ListedHost, error) {
	held, err := o.heldInventory()
	if err != nil {
		return nil, err
	}
	hosts := held.GetHosts()
	if len(hosts) == 0 {
		return nil, refusal.NoMatch(`no host is listed: run "hkmaster init" or "hkmaster inventory import PATH" first`)
	}
	for _, id := range ids {
		if !slices.ContainsFunc(hosts, func(h *hakubev1.ListedHost) bool { return h.GetId() == id }) {
			return nil, refusal.NoMatch(`the inventory has no host %.64q: see "hkmaster inventory show"`, id)
		}
	}
	hosts = slices.DeleteFunc(hosts, func(h *hakubev1.ListedHost) bool { return len(ids) > 0 && !slices.Contains(ids, h.GetId()) })
	var chosen inventory.Inventory
	for _, h := range hosts {
		h.Ssh = cmp.Or(h.GetSsh(), new(hakubev1.SSHTarget))
		h.Ssh.User, h.Ssh.KeyFile = cmp.Or(h.Ssh.GetUser(), f.user), cmp.Or(h.Ssh.GetKeyFile(), f.key)
		h.Ssh.Jump = jumpAs(f.user, h.Ssh.GetJump())
		route := inventory.SSH{Host: h.Ssh.GetHost(), Port: uint16(h.Ssh.GetPort() & math.MaxUint16), Jump: h.Ssh.GetJump()}
		chosen.Nodes = append(chosen.Nodes, inventory.Node{ID: h.GetId(), SSH: route})
	}
	if err := chosen.CheckRoutes(); err != nil {
		return nil, exit.Usage(err)
	}
	return hosts, nil
}

// jumpAs gives the user, if there is one, to each jump host that names none.
func jumpAs(user, jump string) string {
	hops := strings.Split(jump, ",")
	for i, hop := range hops {
		if user != "" && hop != "" && !strings.Contains(hop, "@") {
			hops[i] = user + "@" + hop
		}
	}
	return strings.Join(hops, ",")
}

// failure names the hosts that have no minion, and gives once the advice that many may need.
func (f *deployFlags) failure(results []deployedJSON) error {
	var (
		failed []string
		causes error
	)
	for _, r := range results {
		if r.cause != nil {
			failed, causes = append(failed, r.ID), errors.Join(causes, r.cause)
		}
	}
	if len(failed) == 0 {
		return nil
	}
	text := fmt.Sprintf("%d of %d not deployed: %s", len(failed), len(results), strings.Join(failed, ", "))
	if errors.Is(causes, sshrun.ErrUnknownKey) {
		text += "\nPut the unknown host keys in known_hosts, or trust them on first use with --accept-new-host-keys."
	}
	if errors.Is(causes, sshrun.ErrLoginRefused) {
		text += "\nssh cannot ask for a password or a passphrase here: use ssh-add, or see --ssh-user and --ssh-key."
		if invoker := sshrun.Invoker(); invoker != "" && f.ssh.As == "" && os.Getenv("SSH_AUTH_SOCK") == "" {
			text += fmt.Sprintf("\nIt ran as %s, but sudo hid the agent: use \"sudo --preserve-env=SSH_AUTH_SOCK\", or --ssh-as root for root's keys.", invoker)
		}
	}
	return errors.New(text)
}
