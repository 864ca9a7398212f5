package hkmaster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/internal/sshrun"
	"github.com/hakube/hakube/pkg/internal/wizard"
	"github.com/hakube/hakube/pkg/inventory"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	defaultInventory = "inventory.yaml"
	probeLimit       = 6 * time.Second
)

// initiation is one run of "init".
type initiation struct {
	operator
	// source is the file of --unattended; file, the inventory to write.
	source, file string
	to           pillarPlace
	ssh          sshrun.Client
	own          *inventory.Own
	// held is nil if no master answers.
	held *hakubev1.GetInventoryResponse
}

func (c commands) initCluster() *cobra.Command {
	var in initiation
	const short = "Ask for a cluster's hosts and roles, and write its inventory and pillar"
	cmd := c.client("init [FILE]", short, cobra.MaximumNArgs(1), func(o operator, args []string) (err error) {
		if in.operator, in.file = o, cmp.Or(in.source, defaultInventory); len(args) > 0 {
			in.file = args[0]
		}
		if in.source == "" && !atTerminal() {
			return exit.Usage(errors.New(`the questions need a terminal: give the answers with --unattended FILE ("hkmaster init --help" shows one)`))
		}
		if in.held, err = o.heldInventory(); err != nil && status.Code(err) != codes.Unavailable {
			return err
		} else if err != nil && o.lockedOut() {
			return exit.Usage(errors.New("this machine's master is another user's: run this with sudo, or name a folder of your own with --data-dir"))
		}
		decide := in.askUser
		if in.source != "" {
			decide = in.readAnswers
		}
		a, err := decide()
		if err != nil {
			return exit.Usage(err)
		}
		return in.finish(a)
	})
	cmd.Long = short + `.

FILE is the inventory, ` + defaultInventory + ` by default. One that exists is loaded for
editing. Nothing is written before you confirm, and no host is changed.

The least that --unattended takes:

  hakube_inventory: 1
  hosts:
    - {id: m1, roles: [kube-master]}
    - {id: w1, roles: [kube-minion]}`
	cmd.Flags().StringVar(&in.source, "unattended", "", "ask nothing, and take this inventory `file` as it is")
	cmd.Flags().StringVar(&in.ssh.ConfigFile, "ssh-config", "", "a `file` to use in place of ~/.ssh/config")
	cmd.Flags().BoolVar(&in.ssh.AcceptNewKeys, "accept-new-host-keys", false, "trust and record the keys of hosts that ssh does not know yet")
	in.to.flags(cmd)
	return cmd
}

func atTerminal() bool {
	return term.IsTerminal(int(os.Stdin.Fd())) && term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb"
}

func (in *initiation) readAnswers() (a *adoption, err error) {
	if in.own, err = inventory.ReadOwn(in.source); err != nil {
		return nil, err
	}
	if a, err = in.prepare(); err == nil && !in.JSON() {
		in.showTopology(in.operator, a)
	}
	return a, err
}

func (in *initiation) askUser() (a *adoption, err error) {
	if in.own, err = inventory.ReadOwn(in.file); errors.Is(err, fs.ErrNotExist) {
		in.own = new(inventory.Own)
	} else if err != nil {
		return nil, err
	} else {
		in.note("Loaded %s.", in.file)
	}
	// No answer could mend this, so it is said before any is typed.
	if err := in.checkPlaces(); err != nil {
		return nil, err
	}
	session := wizard.Wizard{Own: in.own, In: os.Stdin, Out: os.Stderr, Probe: in.probe, Review: func() bool {
		var refusal error
		a, refusal = in.prepare()
		in.review(a, refusal)
		return refusal == nil
	}}
	if err := session.Run(in.Context()); err != nil {
		return nil, err
	}
	return a, nil
}

// probe asks the master of a host that is enrolled, and any other through ssh.
func (in *initiation) probe(ctx context.Context, host inventory.Node) (wizard.Found, error) {
	if in.held != nil {
		known, _ := in.fleet.GetMinion(ctx, &hakubev1.GetMinionRequest{Id: host.ID}) // most are unknown
		if known.GetMinion().GetState() == hakubev1.MinionState_MINION_STATE_ACCEPTED {
			return wizard.FromGrains(known.GetGrainsJson())
		}
	}
	output, err := in.ssh.Run(ctx, listedHostOf(host), sshrun.Script{Text: wizard.Script, Limit: probeLimit})
	if errors.Is(err, sshrun.ErrUnknownKey) {
		return wizard.Found{}, errors.New("its key is new to ssh: log in once, or give --accept-new-host-keys")
	} else if err != nil {
		return wizard.Found{}, err
	}
	return wizard.FromScript(output, host.SSH), nil
}

func (in *initiation) finish(a *adoption) error {
	if err := in.adopt(a); err != nil {
		return err
	}
	outcome, text := "The master now lists these hosts.", a.shown
	if in.held == nil {
		outcome = fmt.Sprintf("No master answers in %s, so none knows of these hosts yet.", in.DataDir)
	}
	if in.source == "" {
		text.Warnings = nil // the wizard has shown them
	}
	return in.result(struct {
		importedJSON
		Etcd        []string `json:"etcd"`
		Schedulable []string `json:"schedulable_masters"`
	}{a.shown, texts(a.outline.Members), texts(a.outline.Schedulable)}, func() { in.printOutcome(text, outcome) })
}

// lockedOut tells a master that this user may not reach from none at all.
func (o operator) lockedOut() bool {
	folders := []string{o.DataDir}
	if !o.Flags().Changed("data-dir") && os.Getenv("HK_DATA_DIR") == "" {
		folders = append(folders, "/var/lib/hkmaster")
	}
	return slices.ContainsFunc(folders, func(folder string) bool {
		_, err := os.ReadDir(folder)
		return errors.Is(err, fs.ErrPermission)
	})
}
