package hkmaster

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hakube/hakube/pkg/internal/pillarfile"
	"github.com/hakube/hakube/pkg/internal/sshrun"
	"github.com/hakube/hakube/pkg/inventory"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/value"
)

// prepare checks the answers, and works out all that is to be written.
func (in *initiation) prepare() (*adoption, error) {
	inv, err := in.own.Inventory(cmp.Or(in.source, in.file))
	if err != nil {
		return nil, err
	}
	to := in.pillarPlace()
	a, err := in.prepareAdoption(inv, to, in.held)
	if err != nil {
		return nil, err
	} else if problems := a.outline.Problems; len(problems) > 0 {
		return nil, errors.New(strings.Join(each(problems, plan.Problem.String), "\n"))
	}
	writes, err := in.inventoryWrites()
	a.writes, a.shown.Warnings = append(writes, a.writes...), append(designWarnings(inv), a.shown.Warnings...)
	if in.held == nil {
		a.shown.Next = []string{
			"hkmaster serve --pillar-root " + shellWord(to.dir) + `  # or "systemctl start hkmaster"`,
			"hkmaster inventory import " + shellWord(in.file), "hkmaster minion deploy", "hkmaster orch run kubernetes",
		}
	}
	return a, err
}

// pillarPlace is beside the inventory, if there is no master to name a root.
func (in *initiation) pillarPlace() pillarPlace {
	if in.held == nil && in.to.dir == "" {
		return pillarPlace{dir: filepath.Join(filepath.Dir(in.file), "pillar"), force: in.to.force}
	}
	return in.to
}

// checkPlaces finds what would keep any inventory from being written.
func (in *initiation) checkPlaces() error {
	if dir := filepath.Dir(in.file); unix.Access(dir, unix.W_OK) != nil {
		return fmt.Errorf("cannot write in the folder %s: name a file elsewhere", dir)
	}
	_, err := in.prepareAdoption(&inventory.Inventory{Pillar: value.NewDict()}, in.pillarPlace(), in.held)
	return err
}

// inventoryWrites leaves alone a file that already says the same, and keeps a copy of one that a user has typed in.
func (in *initiation) inventoryWrites() ([]pillarfile.Write, error) {
	if sameFile(in.source, in.file) {
		return nil, nil
	}
	write, err := pillarfile.NewWrite(in.file, in.own.Text())
	if _, absent := os.Stat(in.file); err != nil || absent != nil {
		return []pillarfile.Write{write}, err
	}
	old, err := inventory.ReadOwn(in.file)
	switch {
	case err == nil && old.Text() == write.Text:
		return nil, nil
	case in.source != "" && !in.to.force:
		return nil, fmt.Errorf("%s exists: name another file, or give --force to replace it", in.file)
	case err == nil && old.Text() == write.Old:
		return []pillarfile.Write{write}, nil
	}
	for name, n := in.file+".bak", 2; ; name, n = fmt.Sprintf("%s.%d.bak", in.file, n), n+1 {
		if _, err := os.Lstat(name); err != nil {
			kept, err := pillarfile.NewWrite(name, write.Old)
			return []pillarfile.Write{kept, write}, err
		}
	}
}

func designWarnings(inv *inventory.Inventory) (warnings []string) {
	masters := inv.WithRole(inventory.Master)
	if len(masters) == 2 {
		warnings = append(warnings, "two masters cannot keep etcd's quorum by themselves when one is lost; three can")
	}
	if !slices.ContainsFunc(inv.WithRole(inventory.Worker), func(id string) bool { return !slices.Contains(masters, id) }) {
		warnings = append(warnings, "there are no dedicated workers, so workloads share the masters with the API")
	}
	return warnings
}

var needsNoQuotes = regexp.MustCompile(`^[\w./-]+$`)

func shellWord(text string) string {
	if needsNoQuotes.MatchString(text) {
		return text
	}
	return sshrun.Quote(text)
}
