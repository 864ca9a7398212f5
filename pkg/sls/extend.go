package sls

import (
	"slices"

	"github.com/hakube/hakube/pkg/value"
)

func (c *compiler) noteExtensions(body value.Value, sls string, at value.Origin) {
	ids, ok := body.(*value.Dict)
	if !ok && body != nil {
		c.report(at, "extend must map state ids to states, but is %s", value.Kind(body))
	}
	for id, blocks := range ids.All() {
		c.extensions = append(c.extensions, c.declare(value.Str(id), blocks, sls, orElse(ids.Origin(id), at))...)
	}
}

// extend applies each extension to the state of that id, or failing that, of
// that name. Arguments are replaced, and requisites are added.
func (c *compiler) extend() {
	if len(c.extensions) == 0 {
		return
	}
	byName := map[[2]string]*declaration{}
	for _, d := range slices.Backward(c.declarations) {
		given, _ := d.args.Get("name")
		if name, ok := value.AsTyped(given, d.args.Origin("name")); ok {
			byName[[2]string{d.module, name}] = d
		}
	}
	// As in Salt, a file's extensions come before those of what it includes, which therefore win.
	slices.SortStableFunc(c.extensions, func(a, b *declaration) int { return c.rank(a.sls) - c.rank(b.sls) })
	for _, extension := range c.extensions {
		siblings, named := c.byID[extension.id], byName[[2]string{extension.module, extension.id}]
		i := slices.IndexFunc(siblings, func(d *declaration) bool { return d.module == extension.module })
		switch {
		case i >= 0:
			siblings[i].amend(extension)
		case len(siblings) > 0:
			extension.sls = siblings[0].sls
			c.register(extension)
		case named != nil:
			named.amend(extension)
		default:
			c.report(extension.at, "cannot extend %.80q: no state has that id; include the SLS that defines it", extension.id)
		}
	}
}

func (d *declaration) amend(with *declaration) {
	if with.function != "" {
		d.function = with.function
	}
	if _, renamed := with.args.Get("name"); renamed {
		d.args.Delete("names")
	}
	overlay(d.args, with.args)
	d.references = slices.Concat(d.references, with.references)
}
