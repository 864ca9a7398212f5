package ansible

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/inventory/internal/textfile"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

const (
	vaultMark = "$ANSIBLE_VAULT;"
	// maxNesting bounds the folders within one of variables, and so ends a loop of links.
	maxNesting = 8
)

var (
	yamlEndings = []string{".yml", ".yaml", ".json"}
	// yamlStart matches a file whose first line of substance no INI inventory has.
	yamlStart = regexp.MustCompile(`^(?:\s*(?:#.*)?\n)*(?:---|\{|[\w.-]+:\s)`)
)

// Implied is a group that exists even if the inventory does not define it.
type Implied struct {
	Name     string
	Children []string
}

// Load reads an inventory's text, and the variables in the folders beside its file.
func Load(file, text string, implied Implied) (*Inventory, error) {
	inv, err := parse(file, text, implied)
	if err != nil {
		return nil, err
	}
	err = inv.readFolder(filepath.Join(filepath.Dir(file), "group_vars"), "group", func(name string) *variables {
		if g := inv.groups[name]; g != nil {
			return &g.variables
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return inv, inv.readFolder(filepath.Join(filepath.Dir(file), "host_vars"), "host", func(name string) *variables {
		if h := inv.hosts[name]; h != nil {
			return &h.variables
		}
		return nil
	})
}

func parse(file, text string, implied Implied) (*Inventory, error) {
	inv := newInventory()
	read := inv.readINI
	switch ending := strings.ToLower(filepath.Ext(file)); {
	case strings.HasPrefix(text, vaultMark):
		return nil, problem(value.Origin{File: file}, "it is encrypted: import a copy made with ansible-vault decrypt")
	case strings.HasPrefix(text, "#!"):
		return nil, problem(value.Origin{File: file}, "an inventory script is not run: give a list of hosts")
	case slices.Contains(yamlEndings, ending) || ending != ".ini" && yamlStart.MatchString(text):
		read = inv.readYAML
	}
	if err := read(file, text); err != nil {
		return nil, err
	}
	g, err := inv.group(implied.Name, value.Origin{File: file})
	if err != nil {
		return nil, err
	}
	if !g.defined {
		g.defined = true
		for _, name := range implied.Children {
			if child := inv.groups[name]; child != nil {
				g.adopt(child)
			}
		}
	}
	return inv, inv.settle()
}

// readFolder takes, for each name, the first of NAME, NAME.yml, NAME.yaml and NAME.json, as Ansible does.
func (inv *Inventory) readFolder(folder, kind string, find func(name string) *variables) error {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	owner := func(entry fs.DirEntry) (name string, rank int) {
		if ending := filepath.Ext(entry.Name()); slices.Contains(yamlEndings, ending) && find(entry.Name()) == nil {
			return strings.TrimSuffix(entry.Name(), ending), 1 + slices.Index(yamlEndings, ending)
		}
		return entry.Name(), 0
	}
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int {
		_, first := owner(a)
		_, second := owner(b)
		return first - second
	})
	taken := map[string]string{}
	for _, entry := range entries {
		name, _ := owner(entry)
		switch path, vars := filepath.Join(folder, entry.Name()), find(name); {
		case err != nil || hidden(entry):
		case vars == nil:
			inv.skip(path, "the inventory has no "+kind+" of that name")
		case taken[name] != "":
			inv.skip(path, "Ansible reads "+taken[name]+" in its place")
		default:
			taken[name], err = entry.Name(), inv.readVariables(path, vars.filed, 0)
		}
	}
	return err
}

func hidden(entry fs.DirEntry) bool {
	return strings.HasPrefix(entry.Name(), ".") || strings.HasSuffix(entry.Name(), "~")
}

func (inv *Inventory) skip(path, why string) {
	inv.Unread = append(inv.Unread, schema.Problem{At: value.Origin{File: path}, Message: why})
}

// readVariables reads a file, or all that a folder holds in order of name.
func (inv *Inventory) readVariables(path string, into *value.Dict, nesting int) error {
	if info, err := os.Stat(path); err != nil {
		return err
	} else if !info.IsDir() {
		text, err := textfile.Read(path)
		if err != nil {
			return err
		} else if strings.HasPrefix(text, vaultMark) {
			inv.skip(path, "it is encrypted")
			return nil
		}
		vars, err := parseMapping(path, text)
		overlay(into, vars)
		return err
	} else if nesting >= maxNesting {
		return problem(value.Origin{File: path}, "folders of variables nest more than %d deep", maxNesting)
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		switch inner, ending := filepath.Join(path, entry.Name()), filepath.Ext(entry.Name()); {
		case err != nil || hidden(entry):
		case ending != "" && !slices.Contains(yamlEndings, ending):
			inv.skip(inner, "its name ends in none of "+strings.Join(yamlEndings, ", "))
		default:
			err = inv.readVariables(inner, into, nesting+1)
		}
	}
	return err
}
