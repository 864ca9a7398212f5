package view

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/tree"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	// defaultsFile, in the state tree, lies beneath every minion's pillar.
	defaultsFile = "hakube/defaults.yaml"
	// masterID is the id for which an orchestration's pillar is rendered. No
	// minion can have it.
	masterID = "_master"
)

// Files is the state tree and the pillar as they were at one moment.
type Files struct {
	tree, pillar *bundle
	overrides    overrides
	source       pillar.Source
	masterGrains *value.Dict
}

// overrides lie over the pillar, as a RunInput describes.
type overrides struct {
	operator, own string
	spentKeys     []string
}

func (o overrides) parse() (*value.Dict, error) {
	merged, err := parseMapping("--pillar", []byte(o.operator))
	own, ownErr := parseMapping("--pillar", []byte(o.own))
	if err = errors.Join(err, ownErr); err != nil {
		return nil, err
	}
	merged = merged.Clone()
	for _, key := range o.spentKeys {
		merged.Delete(key)
	}
	value.Merge(merged, own)
	return merged, nil
}

type bundle struct {
	digest string
	data   []byte
	files  fs.FS
}

func unpack(data []byte, err error) (*bundle, error) {
	if err != nil {
		return nil, err
	}
	files, err := tree.Unpack(data)
	return &bundle{digest: digest.Of(data), data: data, files: files}, err
}

func pack(dirs []string, beneath fs.FS) (*bundle, error) {
	roots, err := tree.Roots(dirs)
	if err != nil {
		return nil, err
	}
	return unpack(tree.Pack(tree.Layers(roots, beneath)))
}

// Read takes the files as they are on disk. override is JSON or YAML that
// lies over the pillar.
func (l *Library) Read(override string) (*Files, error) {
	states, err := pack(l.roots.Files, l.roots.Builtin)
	if err != nil {
		return nil, fmt.Errorf("cannot read the file roots: %w", err)
	}
	pillars, err := pack(l.roots.Pillar, nil)
	if err != nil {
		return nil, fmt.Errorf("cannot read the pillar roots: %w", err)
	}
	l.keepTree(states)
	return l.newFiles(states, pillars, overrides{operator: override})
}

// ReadApplied takes the files that an operator last applied. override lies over
// their pillar, and is never committed.
func (l *Library) ReadApplied(override string) (*Files, error) {
	applied := proto.CloneOf(l.Applied())
	if applied == nil {
		return nil, errors.New("no orchestration has applied a plan yet")
	}
	applied.OwnOverride = override
	return l.Load(applied)
}

// Load takes the files that a run stored.
func (l *Library) Load(input *hakubev1.RunInput) (*Files, error) {
	states, err := unpack(l.store.Bytes(store.Blobs, input.GetTreeDigest()))
	if err != nil {
		return nil, err
	}
	pillars, err := unpack(l.store.Bytes(store.Pillars, input.GetPillarTreeDigest()))
	if err != nil {
		return nil, err
	}
	return l.newFiles(states, pillars, overrides{input.GetPillarOverride(), input.GetOwnOverride(), input.GetSpentKeys()})
}

// Save gives the record from which Load finds files, and the writes it needs.
func (l *Library) Save(files *Files) (input *hakubev1.RunInput, ops []store.Op) {
	for bucket, b := range map[store.Bucket]*bundle{store.Blobs: files.tree, store.Pillars: files.pillar} {
		if !l.store.Has(bucket, b.digest) {
			ops = append(ops, store.PutBytes(bucket, b.digest, b.data))
		}
	}
	return &hakubev1.RunInput{
		TreeDigest: files.tree.digest, PillarTreeDigest: files.pillar.digest,
		PillarOverride: files.overrides.operator, OwnOverride: files.overrides.own, SpentKeys: files.overrides.spentKeys,
	}, ops
}

func (l *Library) newFiles(states, pillars *bundle, over overrides) (*Files, error) {
	f := &Files{
		tree: states, pillar: pillars, overrides: over, masterGrains: l.roots.Grains,
		source: pillar.Source{Tree: pillars.files, Cache: &l.templates, Vault: pillar.NewVault(l.roots.Identities)},
	}
	defaults, err := fs.ReadFile(states.files, defaultsFile)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if f.source.Defaults, err = parseMapping(defaultsFile, defaults); err != nil {
		return nil, err
	}
	f.source.Override, err = over.parse()
	return f, err
}

func parseMapping(name string, text []byte) (*value.Dict, error) {
	parsed, err := sls.ParseYAML(name, text)
	if err != nil {
		return nil, err
	}
	mapping, ok := parsed.(*value.Dict)
	if !ok && parsed != nil {
		return nil, fmt.Errorf("%s must be a mapping, not %s", name, value.Kind(parsed))
	}
	return mapping, nil
}

// Defaults is the part of every pillar that ships with the states.
func (f *Files) Defaults() *value.Dict { return f.source.Defaults.Clone() }

// Renderer renders files of the state tree on the master, with the pillar
// that top.sls gives to '*'.
func (f *Files) Renderer() (*sls.Renderer, error) {
	// Salt ignores such files, but here a cluster would be built on defaults that cannot be changed later.
	if files, _ := fs.Glob(f.pillar.files, "*.sls"); len(files) > 0 && !slices.Contains(files, "top.sls") {
		return nil, fmt.Errorf("the pillar roots have %s but no top.sls, so no minion would get it; write one, as in: base: {'*': [%s]}",
			files[0], strings.TrimSuffix(files[0], ".sls"))
	}
	grains := f.masterGrains.Clone()
	grains.Set("id", masterID)
	grains.Set("roles", value.NewList())
	data, err := f.source.Render(masterID, grains)
	if err != nil {
		return nil, fmt.Errorf("%w\n(an orchestration's pillar is rendered for the id %s, with the grains of the master's machine)", err, masterID)
	}
	return &sls.Renderer{Tree: f.tree.files, ID: masterID, Grains: grains, Pillar: data, Cache: f.source.Cache}, nil
}
