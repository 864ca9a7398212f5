// Package pillar renders each minion's private data from a tree of SLS files,
// decrypts the secrets in it, and keeps them out of output.
package pillar

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"github.com/hakube/hakube/pkg/jinja"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

// Source is where pillar comes from. Any field may be nil.
type Source struct {
	// Tree adds nothing unless it has a top.sls.
	Tree fs.FS
	// Defaults lies beneath the tree's files, and Override above them.
	Defaults, Override *value.Dict
	// Cache keeps parsed files, which matters when rendering for many minions.
	Cache *jinja.Cache
	// Vault decrypts. Without one, the keys are those of the file that IdentityVariable names.
	Vault *Vault
}

// Render returns a minion's pillar, decrypted. Mappings merge at every depth, and
// anything else is replaced by the later file. In templates, the pillar variable
// holds Override alone. Render is safe for concurrent use, and its result is the
// caller's own. Errors name files by their path in Tree.
func (s Source) Render(id string, grains *value.Dict) (*value.Dict, error) {
	r := rendering{Source: s, id: id, grains: grains, vault: s.Vault}
	if r.vault == nil {
		r.vault = vaultWith(identitiesFromEnvironment)
	}
	tree := r.tree(false)
	pillar, err := r.build(tree, grains)
	if err == nil && tree.encrypted && tree.templated {
		err = errors.Join(r.checkEarned(pillar), r.checkUncomputed(pillar))
	}
	if err == nil {
		err = r.vault.decryptAll(pillar)
	}
	if err != nil {
		return nil, err
	}
	return pillar, nil
}

// rendering is the making of one minion's pillar.
type rendering struct {
	Source
	id     string
	grains *value.Dict
	vault  *Vault
}

func (r rendering) tree(spare bool) *maskedTree {
	return &maskedTree{files: r.Tree, vault: r.vault, spare: spare}
}

// build gives the pillar with stand-ins for its secrets; after an error, what
// could be rendered. Templates see the grains shown, but targets match the true ones.
func (r rendering) build(tree *maskedTree, shown *value.Dict) (*value.Dict, error) {
	override := tree.maskData(r.Override)
	b := builder{
		renderer: &sls.Renderer{Tree: tree, ID: r.id, Grains: shown, Pillar: override, Cache: r.Cache},
		open:     map[string]bool{},
	}
	pillar := r.Defaults.Clone()
	files, err := b.selectFiles(r.grains)
	if err != nil {
		return pillar, err
	}
	for _, file := range files {
		value.Merge(pillar, b.load(file, nil))
	}
	value.Merge(pillar, override)
	return pillar, errors.Join(b.errs...)
}

type builder struct {
	renderer *sls.Renderer
	open     map[string]bool // the paths being included
	loaded   int
	errs     []error
}

func (b *builder) selectFiles(grains *value.Dict) (files []sls.File, _ error) {
	entries, err := b.renderer.TopEntries()
	if errors.Is(err, sls.ErrNoTop) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if entry.Target.UsesPillar() {
			return nil, schema.Problem{At: entry.At, Message: "pillar's own top file cannot match on pillar"}
		}
	}
	matching := *b.renderer
	matching.Grains = grains
	slices.SortStableFunc(entries, func(a, b sls.TopEntry) int { return cmp.Compare(a.Order, b.Order) })
	// A name counts once, but a file that a glob names too is merged again in that place.
	taken := map[string]bool{}
	for _, entry := range entries {
		for _, ref := range entry.Names {
			if taken[ref.Name] {
				continue
			}
			entry.Names = []sls.Reference{ref}
			found, err := matching.Select([]sls.TopEntry{entry})
			if err != nil {
				b.fail(err)
			}
			files, taken[ref.Name] = append(files, found...), len(found) > 0
		}
	}
	return files, nil
}

func (b *builder) fail(err error) {
	if !slices.ContainsFunc(b.errs, func(earlier error) bool { return earlier.Error() == err.Error() }) {
		b.errs = append(b.errs, err)
	}
}
