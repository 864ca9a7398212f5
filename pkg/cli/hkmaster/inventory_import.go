package hkmaster

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/internal/pillarfile"
	"github.com/hakube/hakube/pkg/inventory"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

type inventoryNodeJSON struct {
	ID      string   `json:"id"`
	Address string   `json:"address"`
	SSHHost string   `json:"ssh_host"`
	Roles   []string `json:"roles"`
}

type ignoredJSON struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

type importedJSON struct {
	Nodes    []inventoryNodeJSON `json:"nodes"`
	Pillar   *value.Dict         `json:"pillar"`
	Ignored  []ignoredJSON       `json:"ignored"`
	Warnings []string            `json:"warnings"`
	Written  []string            `json:"written,omitempty"`
	Next     []string            `json:"next,omitempty"`
}

func importedOf(inv *inventory.Inventory) importedJSON {
	return importedJSON{
		Nodes: each(inv.Nodes, func(n inventory.Node) inventoryNodeJSON {
			return inventoryNodeJSON{n.ID, n.Address, cmp.Or(n.SSH.Host, n.ID), n.Roles}
		}),
		Ignored: each(inv.Ignored, func(p schema.Problem) ignoredJSON { return ignoredJSON{p.At.File, p.At.Line, p.Key, p.Message} }),
		Pillar:  inv.Pillar, Warnings: texts(inv.Warnings),
	}
}

func (c commands) inventoryImport() *cobra.Command {
	var dryRun bool
	var to pillarPlace
	const short = "List the hosts of an inventory or of Terraform's state, and write its settings as pillar"
	cmd := c.client("import PATH", short, cobra.ExactArgs(1), func(o operator, args []string) error {
		inv, err := inventory.Import(args[0])
		if err != nil {
			return exit.Usage(err)
		}
		if dryRun {
			return o.previewImport(inv)
		}
		return o.importInventory(inv, to)
	})
	cmd.Long = short + `.

PATH is a kubespray or openshift-ansible inventory or its folder, the file that
"hkmaster init" wrote, or the output of "terraform show -json". No machine is touched.`
	cmd.Example = "  hkmaster inventory import inventory/mycluster --dry-run"
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only show what was read; needs no master")
	to.flags(cmd)
	return cmd
}

func (o operator) previewImport(inv *inventory.Inventory) error {
	outline, err := outlineAlone(inv)
	if err != nil {
		return err
	}
	shown := importedOf(inv)
	for _, fault := range outline.Faults {
		shown.Warnings = append(shown.Warnings, "the import will refuse this: "+fault.Error())
	}
	shown.Warnings = append(shown.Warnings, obstacles(outline)...)
	return o.printImported(inv, shown, "This was a dry run: nothing was changed.")
}

func (o operator) importInventory(inv *inventory.Inventory, to pillarPlace) error {
	held, err := o.heldInventory()
	if err != nil {
		return err
	}
	a, err := o.prepareAdoption(inv, to, held)
	if err != nil {
		return exit.Usage(err)
	}
	a.shown.Warnings = append(a.shown.Warnings, obstacles(a.outline)...)
	if err := o.adopt(a); err != nil {
		return err
	}
	return o.printImported(inv, a.shown, "The master now lists these hosts.")
}

func (o operator) printImported(inv *inventory.Inventory, shown importedJSON, outcome string) error {
	return o.result(shown, func() {
		table(o, "ID\tROLES\tADDRESS\tSSH", inv.Nodes, func(n inventory.Node) []string {
			return []string{n.ID, strings.Join(n.Roles, ","), n.Address, n.Route()}
		})
		if inv.Pillar.Len() > 0 {
			o.say("\nPillar:")
		}
		for key, v := range pillarfile.Leaves(inv.Pillar) {
			o.say("  %s = %s", key, value.Str(v))
		}
		if len(inv.Ignored) > 0 {
			o.say("\nIgnored:")
		}
		for _, ignored := range inv.Ignored {
			o.say("  %s", ignored.Error())
		}
		o.printOutcome(shown, outcome)
	})
}

func (o operator) printOutcome(shown importedJSON, outcome string) {
	if len(shown.Warnings) > 0 {
		o.note("\nwarning: %s", strings.Join(shown.Warnings, "\nwarning: "))
	}
	o.say("\n%s", outcome)
	for _, path := range shown.Written {
		o.say("Wrote %s", path)
	}
	if len(shown.Next) > 0 {
		o.say("\nNext:\n  %s", strings.Join(shown.Next, "\n  "))
	}
}
