package hkmaster

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hakube/hakube"
	"github.com/hakube/hakube/pkg/grains"
	"github.com/hakube/hakube/pkg/internal/pillarfile"
	"github.com/hakube/hakube/pkg/inventory"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// pillarPlace says where an inventory's settings go.
type pillarPlace struct {
	dir   string
	force bool
}

func (p *pillarPlace) flags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&p.dir, "pillar-root", "", "the `folder` for "+pillarfile.File+", if not the master's first pillar root")
	cmd.Flags().BoolVar(&p.force, "force", false, "replace "+pillarfile.File+" even if it has your edits")
}

// adoption is all that taking in an inventory will do. It has been checked, and nothing is written yet.
type adoption struct {
	hosts []*hakubev1.ListedHost
	// held is what the master has now; nil if there is no master to tell.
	held    *hakubev1.GetInventoryResponse
	writes  []pillarfile.Write
	outline plan.Outline
	shown   importedJSON
}

func (o operator) heldInventory() (*hakubev1.GetInventoryResponse, error) {
	return hakubev1.NewInventoryServiceClient(o.conn).GetInventory(o.Context(), &hakubev1.GetInventoryRequest{})
}

func (o operator) prepareAdoption(inv *inventory.Inventory, to pillarPlace, held *hakubev1.GetInventoryResponse) (*adoption, error) {
	a := &adoption{hosts: each(inv.Nodes, listedHostOf), held: held, shown: importedOf(inv)}
	// By themselves the settings have their places in the inventory, and none is hidden by another file's.
	alone, err := outlineAlone(inv)
	if err != nil {
		return nil, err
	} else if len(alone.Faults) > 0 {
		return nil, alone.Faults
	}
	request := pillarfile.Request{Settings: inv.Pillar, Force: to.force, Grains: grains.Collect("", nil)}
	if request.Defaults, err = pillarDefaults(); err != nil {
		return nil, err
	}
	if request.Dir, request.Roots, err = a.chooseRoot(to.dir, o.Credential != ""); err != nil {
		return nil, err
	}
	change, err := pillarfile.Prepare(request)
	if err != nil {
		return nil, err
	}
	a.writes, a.outline = change.Writes, plan.MakeOutline(change.After, machinesOf(inv))
	// What was wrong before may be only a secret that cannot be read here.
	before := plan.MakeOutline(change.Before, nil).Faults
	if caused := slices.DeleteFunc(a.outline.Faults, func(fault schema.Problem) bool { return slices.Contains(before, fault) }); len(caused) > 0 {
		return nil, fmt.Errorf("the inventory's settings do not fit the rest of the pillar:\n%w", caused)
	}
	a.shown.Warnings = append(a.shown.Warnings, change.Notes...)
	return a, a.compareWithMaster(o)
}

// chooseRoot gives the folder to write in, and all that are read with it. A remote master's are not on this disk.
func (a *adoption) chooseRoot(named string, remote bool) (dir string, roots []string, err error) {
	roots = a.held.GetPillarRoots()
	if named == "" {
		if remote || len(roots) == 0 {
			return "", nil, errors.New("the master's pillar is not on this machine: run this there, or name a folder with --pillar-root and copy its files over")
		}
		return roots[0], roots, nil
	}
	for _, root := range roots {
		if !remote && sameFile(root, named) {
			return root, roots, nil
		}
	}
	if dir, err = filepath.Abs(named); err == nil && a.held != nil {
		a.shown.Warnings = append(a.shown.Warnings, fmt.Sprintf("the master does not read %s: copy %s from there to its %s, and name it in top.sls", dir, pillarfile.File, strings.Join(roots, " or ")))
	}
	return dir, []string{dir}, err
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, secondErr := os.Stat(b)
	return err == nil && secondErr == nil && os.SameFile(first, second)
}

// compareWithMaster names the hosts for which the new list does not do what one might expect.
func (a *adoption) compareWithMaster(o operator) error {
	if a.held == nil {
		return nil
	}
	states, err := o.listedStates(a.hosts)
	var lacking, dropped []string
	listed := map[string]bool{}
	for _, h := range states {
		if listed[h.ID] = true; len(h.Lacks) > 0 {
			lacking = append(lacking, h.ID)
		}
	}
	for _, h := range a.held.GetHosts() {
		if !listed[h.GetId()] {
			dropped = append(dropped, h.GetId())
		}
	}
	if len(lacking) > 0 {
		a.shown.Warnings = append(a.shown.Warnings, "already enrolled, and so given no role by the inventory: "+strings.Join(lacking, ", ")+
			`. If these are the machines that you mean ("hkmaster minion show ID"), "hkmaster role add" gives them their roles`)
	}
	if len(dropped) > 0 {
		a.shown.Warnings = append(a.shown.Warnings, "no longer listed: "+strings.Join(dropped, ", ")+`. Any that is in the cluster stays there until "hkmaster node remove ID"`)
	}
	a.shown.Next = append(stepsToEnrol(states), "hkmaster orch run kubernetes")
	return err
}

// adopt writes the files and gives the master the list, or does neither.
func (o operator) adopt(a *adoption) error {
	a.shown.Written = each(a.writes, func(w pillarfile.Write) string { return w.Path })
	return pillarfile.Apply(a.writes, func() (err error) {
		if a.held != nil {
			_, err = hakubev1.NewInventoryServiceClient(o.conn).SetInventory(o.Context(), &hakubev1.SetInventoryRequest{Hosts: a.hosts})
		}
		return err
	})
}

func listedHostOf(n inventory.Node) *hakubev1.ListedHost {
	return &hakubev1.ListedHost{Id: n.ID, Address: n.Address, Roles: n.Roles, Ssh: &hakubev1.SSHTarget{
		Host: n.SSH.Host, User: n.SSH.User, Port: uint32(n.SSH.Port), KeyFile: n.SSH.KeyFile, Jump: n.SSH.Jump,
	}}
}

func machinesOf(inv *inventory.Inventory) []plan.Machine {
	return each(inv.Nodes, func(n inventory.Node) plan.Machine { return plan.Machine{ID: n.ID, Roles: n.Roles, Address: n.Address} })
}

func pillarDefaults() (*value.Dict, error) {
	const file = "hakube/defaults.yaml"
	text, err := fs.ReadFile(hakube.Tree(), file)
	if err != nil {
		return nil, err
	}
	parsed, err := sls.ParseYAML(file, text)
	defaults, _ := parsed.(*value.Dict)
	return defaults, err
}

// outlineAlone is the cluster that an inventory makes with no other pillar.
func outlineAlone(inv *inventory.Inventory) (plan.Outline, error) {
	pillar, err := pillarDefaults()
	if err != nil {
		return plan.Outline{}, err
	}
	value.Merge(pillar, inv.Pillar)
	return plan.MakeOutline(pillar, machinesOf(inv)), nil
}

// obstacles are warnings to an import, since other pillar files can mend them.
func obstacles(outline plan.Outline) []string {
	return each(outline.Problems, func(p plan.Problem) string { return "a run will refuse this: " + p.String() })
}
