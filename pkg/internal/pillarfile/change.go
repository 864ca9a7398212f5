// Package pillarfile keeps an inventory's settings as one file among a user's pillar
// files, and has top.sls give it to every minion.
package pillarfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/tree"
	"github.com/hakube/hakube/pkg/value"
)

const (
	name = "inventory"
	// File is the file's name in its pillar root.
	File    = name + ".sls"
	topFile = "top.sls"
	// anyone is the id for which orchestrations render, and so one that only '*' matches.
	anyone = "_master"
)

// Request says what is to be kept, and where.
type Request struct {
	Settings *value.Dict
	// Dir gets the file. It is one of Roots, and need not exist yet.
	Dir   string
	Roots []string
	// Defaults lie beneath the files, which are rendered with Grains.
	Defaults, Grains *value.Dict
	// Force replaces a file that a user has written or edited.
	Force bool
}

// Change is what a request comes to. Nothing has been written.
type Change struct {
	// Writes are the files that differ, in the order in which to write them.
	Writes []Write
	// Before and After are the cluster's pillar, with its secrets masked.
	Before, After *value.Dict
	// Notes name the settings that other files override, and the like.
	Notes []string
}

// Prepare reads the pillar roots, and works out what to write.
func Prepare(r Request) (*Change, error) {
	files, err := tree.Roots(slices.DeleteFunc(slices.Clone(r.Roots), func(root string) bool { return root == r.Dir && !exists(root) }))
	if err != nil {
		return nil, err
	}
	own, err := r.ownFile()
	if err != nil {
		return nil, err
	}
	// Without our file, a top.sls that already names it would not render.
	empty := fstest.MapFS{File: {}}
	c := new(Change)
	if c.Before, err = r.render(tree.Layers(empty, files)); err != nil {
		return nil, fmt.Errorf("the pillar in %s does not render, so mend it first: %w", strings.Join(r.Roots, ", "), err)
	}
	top, err := r.top(tree.Layers(empty, files))
	if err != nil {
		return nil, err
	}
	if c.After, err = r.render(tree.Layers(fstest.MapFS{File: {Data: []byte(own.Text)}, topFile: {Data: []byte(top.Text)}}, files)); err != nil {
		return nil, err
	}
	c.Writes = slices.DeleteFunc([]Write{own, top}, Write.Needless)
	if others, _ := fs.Glob(files, "*.sls"); !top.existed {
		if others = slices.DeleteFunc(others, func(file string) bool { return file == File }); len(others) > 0 {
			c.Notes = append(c.Notes, fmt.Sprintf("no minion gets %s until you name it in %s", strings.Join(others, " or "), top.Path))
		}
	}
	if lost := lostKeys(own.Old, r.Settings); len(lost) > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("%s no longer sets %s", File, strings.Join(lost, ", ")))
	}
	for key, wanted := range Leaves(r.Settings) {
		if got, _ := value.Lookup(c.After, key, ":"); !value.Equal(got, wanted) {
			c.Notes = append(c.Notes, fmt.Sprintf("%s overrides the inventory's %s", origin(c.After, key), key))
		} else if was := origin(c.Before, key); was.File != "" && was != origin(r.Defaults, key) {
			if had, _ := value.Lookup(c.Before, key, ":"); !value.Equal(had, wanted) {
				c.Notes = append(c.Notes, fmt.Sprintf("the inventory's %s overrides that of %s", key, was))
			}
		}
	}
	return c, nil
}

// lostKeys are those that an earlier file set, and settings do not.
func lostKeys(earlier string, settings *value.Dict) (lost []string) {
	parsed, _ := sls.ParseYAML(File, []byte(earlier)) // only a file that is replaced by force can be malformed
	had, _ := parsed.(*value.Dict)
	for key := range Leaves(had) {
		if _, kept := value.Lookup(settings, key, ":"); !kept {
			lost = append(lost, key)
		}
	}
	return lost
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// origin is the place of a key, or of the value that stands where a heading of it would.
func origin(data *value.Dict, key string) value.Origin {
	heading, rest, _ := strings.Cut(key, ":")
	given, _ := data.Get(heading)
	if inner, isHeading := given.(*value.Dict); isHeading && rest != "" {
		return origin(inner, rest)
	}
	at := data.Origin(heading)
	return value.Origin{File: at.File, Line: at.Line}
}

func (r Request) ownFile() (Write, error) {
	own, err := NewWrite(filepath.Join(r.Dir, File), render(r.Settings))
	if err != nil {
		return own, err
	}
	for _, root := range r.Roots {
		for _, rival := range []string{filepath.Join(root, File), filepath.Join(root, name, "init.sls")} {
			if _, err := os.Lstat(rival); err == nil && rival != filepath.Join(r.Dir, File) {
				return own, fmt.Errorf("%s has the name that the inventory's settings need: rename it, or remove it", rival)
			}
		}
	}
	if own.existed && !unedited(own.Old) && !r.Force {
		return own, fmt.Errorf("%s is yours, or has your edits: move them to another pillar file and remove it, or give --force to replace it", own.Path)
	}
	return own, nil
}

// top gives the top file that is in effect, naming ours for all.
func (r Request) top(files fs.FS) (Write, error) {
	i := slices.IndexFunc(r.Roots, func(root string) bool { return exists(filepath.Join(root, topFile)) })
	if i < 0 {
		return NewWrite(filepath.Join(r.Dir, topFile), newTop)
	}
	top, err := NewWrite(filepath.Join(r.Roots[i], topFile), "")
	if err != nil {
		return top, err
	}
	given := func(text string) ([]string, error) {
		renderer := sls.Renderer{Tree: pillar.Readable(tree.Layers(fstest.MapFS{topFile: {Data: []byte(text)}}, files)), ID: anyone, Grains: r.grains()}
		return renderer.Top()
	}
	before, err := given(top.Old)
	if top.Text = top.Old; err != nil || slices.Contains(before, name) {
		return top, err
	}
	for _, top.Text = range withName(top.Old) {
		after, _ := given(top.Text) // a guess that does not render gives nothing
		if at := slices.Index(after, name); at >= 0 && slices.Equal(slices.Delete(after, at, at+1), before) {
			return top, nil
		}
	}
	return top, fmt.Errorf(`%s has no plain place for another name: add "- %s" there, as the first file under '*', and try again`, top.Path, name)
}

func (r Request) grains() *value.Dict {
	grains := r.Grains.Clone()
	grains.Set("id", anyone)
	grains.Set("roles", value.NewList())
	return grains
}

func (r Request) render(files fs.FS) (*value.Dict, error) {
	return pillar.Source{Tree: files, Defaults: r.Defaults, Vault: pillar.Keyless()}.Render(anyone, r.grains())
}
