package inventory

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/inventory/internal/textfile"
	"github.com/hakube/hakube/pkg/schema"
)

// notInventories are the endings of files that lie beside inventories.
var notInventories = []string{
	".bak", ".cfg", ".md", ".orig", ".pub", ".py", ".pyc", ".retry", ".rpm", ".rst", ".sample", ".sh", ".swp", ".tf", ".tfstate", ".tfvars", ".txt",
}

// Import reads hakube's own inventory, Ansible's in INI or YAML, the folder that holds one, or the
// output of "terraform show -json". Every error is one of the input, and names its place.
func Import(path string) (*Inventory, error) {
	file, err := findFile(path)
	if err != nil {
		return nil, err
	}
	text, err := textfile.Read(file)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(text) == "" {
		return nil, fmt.Errorf("%s is empty", file)
	}
	if isOwn(text) {
		own, err := parseOwn(file, text)
		if err != nil {
			return nil, err
		}
		return own.Inventory(file)
	}
	read := fromAnsible
	if isTerraform(text) {
		read = fromTerraform
	}
	inv, err := read(file, text)
	if err == nil {
		err = inv.check(file)
	}
	if err != nil {
		return nil, err
	}
	// Ansible allows it, so the import does; "minion deploy" does not.
	if err := inv.CheckRoutes(); err != nil {
		inv.Warnings = append(inv.Warnings, strings.Split(err.Error(), "\n")...)
	}
	slices.SortFunc(inv.Ignored, func(a, b schema.Problem) int {
		return cmp.Or(strings.Compare(a.At.File, b.At.File), a.At.Line-b.At.Line, strings.Compare(a.Key, b.Key))
	})
	return inv, nil
}

func findFile(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return path, err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return "", err
	}
	var found []string
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || slices.Contains(notInventories, strings.ToLower(filepath.Ext(name))) {
			continue
		}
		if info, err := os.Stat(filepath.Join(path, name)); err == nil && info.Mode().IsRegular() {
			found = append(found, name)
		}
	}
	switch len(found) {
	case 0:
		return "", fmt.Errorf("%s holds no inventory: name the file", path)
	case 1:
		return filepath.Join(path, found[0]), nil
	}
	return "", fmt.Errorf("%s holds several inventories, so name one: %s", path, strings.Join(found, ", "))
}
