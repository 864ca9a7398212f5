package manager

import (
	"strings"

	"github.com/hakube/hakube/pkg/module/pkg/internal/version"
)

// Condition is how much of a package is on the machine.
type Condition int

// The conditions.
const (
	Gone       Condition = iota
	ConfigOnly           // removed but not purged
	Broken               // partly installed or removed
	Whole
)

// Record is one package in the database.
type Record struct {
	// Version lists several with commas, oldest first, for a package such as a kernel under RPM.
	Version   string
	Condition Condition
}

// Inventory is what is installed. Packages of a foreign architecture are named as in libc6:i386 or glibc.i686.
type Inventory struct {
	Packages map[string]Record
	// Provided holds the virtual packages.
	Provided map[string]bool
	Held     map[string]bool
	Scheme   version.Scheme
	// native is the suffix that the machine's own packages may be given with.
	native string
}

func newInventory(scheme version.Scheme) *Inventory {
	return &Inventory{Packages: map[string]Record{}, Provided: map[string]bool{}, Held: map[string]bool{}, Scheme: scheme}
}

// Name gives the name under which a package is listed.
func (v *Inventory) Name(given string) string {
	if v.Scheme == version.RPM {
		given = strings.TrimSuffix(given, ".noarch")
	}
	return strings.TrimSuffix(given, v.native)
}

// Version is "" for a package that is not wholly installed.
func (v *Inventory) Version(name string) string {
	if r := v.Packages[v.Name(name)]; r.Condition == Whole {
		return r.Version
	}
	return ""
}

// Versions lists a package's installed versions, oldest first.
func (v *Inventory) Versions(name string) []string {
	return strings.FieldsFunc(v.Version(name), func(r rune) bool { return r == ',' })
}
