package pkg

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/hakube/hakube/pkg/module/pkg/internal/manager"
	"github.com/hakube/hakube/pkg/module/pkg/internal/version"
	"github.com/hakube/hakube/pkg/value"
)

// request is a package, with what is asked of its version or else the file that holds it.
type request struct {
	name    string
	version versions
	source  string
}

// UnmarshalValue reads an item of pkgs: "name" or "name: version".
func (r *request) UnmarshalValue(v value.Value, at value.Origin) error {
	d, ok := v.(*value.Dict)
	if !ok {
		r.name, _ = value.AsTyped(v, at)
		return checkName(r.name)
	}
	if d.Len() != 1 {
		return errors.New("give one package in each item")
	}
	key := d.Keys()[0]
	r.name = d.KeyText(key)
	if wanted, _ := d.Get(key); wanted != nil {
		if err := r.version.UnmarshalValue(wanted, d.Origin(key)); err != nil {
			return fmt.Errorf("the version of %s %w", r.name, err)
		}
	}
	return checkName(r.name)
}

// versions is a constraint, or "latest".
type versions struct {
	version.Constraint
	latest bool
}

// UnmarshalValue keeps the version 1.30 from becoming 1.3.
func (w *versions) UnmarshalValue(v value.Value, at value.Origin) (err error) {
	text, ok := value.AsTyped(v, at)
	switch {
	case !ok:
		return errors.New("must be a string, not " + value.Kind(v))
	case text == "None":
		return errors.New("is the word None, which is how a template prints null; write null")
	}
	if w.latest = text == "latest"; !w.latest {
		w.Constraint, err = version.Parse(text)
	}
	return err
}

func (w versions) given() bool { return w.latest || !w.Any() }

// A final "-" would tell apt to remove the package.
var packageName = regexp.MustCompile(`^[A-Za-z0-9]([\w+.-]*[\w+])?(:[a-z0-9]+)?$`)

// checkName refuses all that a manager could take for an option, a pattern, a group or a file.
func checkName(name string) error {
	if !packageName.MatchString(name) || strings.HasSuffix(name, ".rpm") {
		return fmt.Errorf("%q is not a package's name", name)
	}
	return nil
}

type selection struct {
	Name    string     `arg:"name" doc:"The package, unless several are given."`
	Version versions   `arg:"version" doc:"Its version: exact, a pattern such as 1.2*, or comparisons such as \">=1.2, <2\"."`
	Pkgs    *[]request `arg:"pkgs" doc:"Several packages, each a name or name: version."`
	providerArgs
}

func (s *selection) requests() []request {
	if s.Pkgs != nil {
		return *s.Pkgs
	}
	return []request{{name: s.Name, version: s.Version}}
}

// Validate checks the name, if that is the package.
func (s *selection) Validate() error {
	switch {
	case s.Pkgs == nil && s.Name == "":
		return errors.New("give name or pkgs")
	case s.Pkgs == nil:
		return checkName(s.Name)
	case s.Version.given():
		return errors.New("version cannot be combined with pkgs; write name: version there")
	}
	return nil
}

// listed gives a copy of the requests under the names that the inventory uses.
func (s *session) listed(requests []request) ([]request, error) {
	renamed := make([]request, len(requests))
	for i, r := range requests {
		// zypper reads "patch:x" as another kind of thing.
		if s.Kind != manager.Apt && strings.Contains(r.name, ":") {
			return nil, fmt.Errorf("%q is not a package's name under %s; an architecture follows a dot", r.name, s.Kind)
		}
		r.name = s.have.Name(r.name)
		renamed[i] = r
	}
	return renamed, nil
}

func names(requests []request) []string {
	list := make([]string, len(requests))
	for i, r := range requests {
		list[i] = r.name
	}
	return list
}

func named(packages []string) ([]request, error) {
	requests := make([]request, len(packages))
	for i, name := range packages {
		if err := checkName(name); err != nil {
			return nil, err
		}
		requests[i].name = name
	}
	return requests, nil
}
