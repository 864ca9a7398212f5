package lint

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/internal/glob"
	"github.com/hakube/hakube/pkg/jinja"
	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/tree"
)

// role is what a file is read as.
type role int

const (
	// asTemplate is any text, asLibrary may hold states, and asData is YAML.
	asTemplate role = iota
	asLibrary
	asData
	asSLS
	asTop
)

// checker checks one tree: of states, or of pillar.
type checker struct {
	ledger
	*Input
	roots    []string
	isPillar bool
	// packed is the tree as a master would have it, and files as it is rendered.
	packed, files fs.FS
	// own are the paths of the files in the roots, and all includes the built-in ones.
	own, all []string

	functions, builtins, states, steps signatures

	queue    []queued
	read     map[string]bool
	outlines map[string]*jinja.Outline
	// renderable are the SLS files, each with whether it is an orchestration.
	renderable map[string]bool
	// lines are those of each file that was read.
	lines map[string][]string
	cache jinja.Cache
}

type queued struct {
	path string
	role role
}

func newChecker(in *Input, roots []string, isPillar bool) (*checker, error) {
	c := &checker{
		ledger: newLedger(), Input: in, roots: roots, isPillar: isPillar,
		functions: byName(in.Functions), builtins: byName(sls.Builtins()), states: byName(in.States.Signatures), steps: byName(in.Steps.Signatures),
		read: map[string]bool{}, outlines: map[string]*jinja.Outline{}, renderable: map[string]bool{}, lines: map[string][]string{},
	}
	own, err := tree.Roots(roots)
	var bundle []byte
	if err == nil {
		bundle, err = tree.Pack(own)
	}
	if err == nil {
		c.packed, err = tree.Unpack(bundle)
	}
	if err != nil {
		return nil, err
	}
	if c.files = tree.Layers(c.packed, in.Builtin); isPillar {
		c.files = pillar.Readable(c.packed)
	}
	c.own, c.all = pathsOf(c.packed), pathsOf(c.files)
	return c, nil
}

func pathsOf(files fs.FS) (paths []string) {
	_ = fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error { // the tree is in memory
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	slices.Sort(paths)
	return paths
}

// noteIfReplacing passes over top.sls, which every tree of Salt's has.
func (c *checker) noteIfReplacing(file string) {
	if c.isPillar || c.Builtin == nil || file == "top.sls" {
		return
	}
	if _, err := fs.Stat(c.Builtin, file); err == nil {
		c.note(place{file: file}, "it replaces the built-in file of this path, in the cluster's own runs too")
	}
}

// readAll reads the SLS files, then what they lead to, then the templates that nothing was seen to use.
func (c *checker) readAll() {
	c.readFile("top.sls", asTop)
	c.readQueued()
	for _, file := range c.own {
		c.noteIfReplacing(file)
		folder, _, nested := strings.Cut(file, "/")
		switch {
		case nested && strings.HasPrefix(folder, "_") && path.Ext(file) == ".py":
			c.fail(place{file: file}, "Python modules are out of scope: write what this one does as states, as Jinja macros, or as a script for cmd.script")
		case path.Ext(file) == ".sls":
			c.readFile(file, asSLS)
		}
	}
	c.readQueued()
	for _, file := range c.own {
		if slices.Contains([]string{".jinja", ".jinja2", ".j2"}, path.Ext(file)) {
			c.readFile(file, asTemplate)
		}
	}
	c.readQueued()
	if len(c.roots) > 0 && !slices.ContainsFunc(c.own, func(file string) bool { return path.Ext(file) == ".sls" }) {
		c.note(place{file: "."}, "there is no SLS file here")
	} else if c.isPillar && len(c.roots) > 0 && !c.isOwn("top.sls") {
		c.fail(place{file: "."}, "there is no top.sls, so no minion would get this pillar")
	}
}

func (c *checker) readQueued() {
	for len(c.queue) > 0 {
		next := c.queue[0]
		c.queue = c.queue[1:]
		c.readFile(next.path, next.role)
	}
}

func (c *checker) isOwn(file string) bool {
	_, found := slices.BinarySearch(c.own, file)
	return found
}

// matching gives the files that a pattern may stand for, or with folders also those beneath it. Only "*" is special.
func (c *checker) matching(pattern string, folders bool) (files []string) {
	pattern = strings.NewReplacer("[", "[[]", "?", "[?]").Replace(pattern)
	for _, file := range c.all {
		if glob.Match(pattern, file) || folders && glob.Match(strings.TrimSuffix(pattern, "/")+"/*", file) {
			files = append(files, file)
		}
	}
	return files
}

// findings names each file as the user would.
func (c *checker) findings() []Finding {
	findings := c.settle(len(c.Samples))
	for i, f := range findings {
		findings[i].File = "(built in)/" + f.File
		for _, root := range slices.Backward(c.roots) {
			if _, err := os.Lstat(filepath.Join(root, f.File)); err == nil {
				findings[i].File = filepath.Join(root, f.File)
			}
		}
	}
	return findings
}
