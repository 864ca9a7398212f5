package sls

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/target"
	"github.com/hakube/hakube/pkg/value"
)

const topFile = "top.sls"

// ErrNoTop is the error for a tree without a top file. It is an fs.ErrNotExist.
var ErrNoTop = fmt.Errorf("%s: %w", topFile, fs.ErrNotExist)

// TopEntry is one target of a top file, with the SLS names it is given.
type TopEntry struct {
	At            value.Origin
	Target        *target.Matcher
	Names         []Reference
	IgnoreMissing bool
	// Order places the entry among those of a pillar; states keep the order of the file.
	Order int

	expr string
}

// Reference is an SLS name and where it was typed.
type Reference struct {
	Name string
	At   value.Origin
}

// Top returns the SLS names that top.sls gives this minion, each once and in
// order; there may be none. A name that matches no file is an error.
func (r *Renderer) Top() ([]string, error) {
	entries, err := r.TopEntries()
	if err != nil {
		return nil, err
	}
	files, err := r.Select(entries)
	var names []string
	for _, file := range files {
		names = append(names, file.SLS)
	}
	return names, err
}

// Select returns the files that entries give this minion, each once.
func (r *Renderer) Select(entries []TopEntry) ([]File, error) {
	var files []File
	var problems schema.Problems
	seen := map[string]bool{}
	for _, entry := range entries {
		matched, err := entry.Target.Decide(r.subject())
		if err != nil {
			problems = append(problems, problemAt(entry.At, "%v", err))
		}
		if !matched {
			continue
		}
		for _, ref := range entry.Names {
			found, err := r.Find(ref.Name)
			if err != nil && (!entry.IgnoreMissing || !errors.Is(err, ErrNoSLS)) {
				problems = append(problems, problemAt(ref.At, "%v", err))
			}
			for _, file := range found {
				if !seen[file.Path] {
					seen[file.Path] = true
					files = append(files, file)
				}
			}
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}
	return files, nil
}

func (r *Renderer) subject() target.Subject {
	return target.Subject{ID: r.ID, Grains: r.Grains, Pillar: r.Pillar}
}

// TopEntries renders top.sls and the top files that it includes, and checks all
// of them, whoever they match.
func (r *Renderer) TopEntries() ([]TopEntry, error) {
	if _, err := r.stat(topFile); errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNoTop
	}
	top := topReader{renderer: r, read: map[string]bool{}}
	top.file(File{Path: topFile})
	return top.entries, top.err()
}

type topReader struct {
	reporter
	renderer *Renderer
	read     map[string]bool // by path
	entries  []TopEntry
	// earlier is the number of entries that other files gave.
	earlier int
}

func (t *topReader) file(file File) {
	if t.read[file.Path] {
		return
	}
	t.read[file.Path], t.earlier = true, len(t.entries)
	data, err := t.renderer.load(file, nil, 2)
	environments, ok := data.(*value.Dict)
	if err != nil {
		t.add(err)
	} else if !ok && data != nil {
		t.report(value.Origin{File: file.Path, Line: 1}, `a top file must be a mapping that starts with "base:", not %s`, value.Kind(data))
	}
	for name, body := range environments.All() {
		if name != "include" {
			t.environment(value.Str(name), body, environments.Origin(name))
		}
	}
	includes, _ := environments.Get("include")
	for item, at := range itemsOf(includes, environments.Origin("include")) {
		name, _ := value.AsTyped(item, at)
		found, err := t.renderer.Find(name)
		if err != nil {
			t.report(at, "%v", err)
		}
		for _, included := range found {
			t.file(included)
		}
	}
}

func (t *topReader) environment(name string, body value.Value, at value.Origin) {
	targets, ok := body.(*value.Dict)
	switch {
	case name != "base":
		t.report(at, `%.80q is not supported in a top file: all targets go under "base:"`, name)
	case !ok && body != nil:
		t.report(at, `"base" must map targets to lists of SLS names, but is %s`, value.Kind(body))
	default:
		for expr, items := range targets.All() {
			t.entry(value.Str(expr), items, targets.Origin(expr))
		}
	}
}

func (t *topReader) entry(expr string, body value.Value, at value.Origin) {
	entry, settings := TopEntry{At: at, expr: expr}, value.NewDict()
	for item, itemAt := range itemsOf(body, at) {
		if name, ok := value.AsTyped(item, itemAt); ok {
			entry.Names = append(entry.Names, Reference{name, itemAt})
		} else if setting, ok := item.(*value.Dict); ok {
			overlay(settings, setting)
		} else {
			t.report(itemAt, "expected an SLS name, found %s", value.Kind(item))
		}
	}
	var options struct {
		Match         string `arg:"match"`
		IgnoreMissing bool   `arg:"ignore_missing"`
		Order         int    `arg:"order"`
	}
	if err := schema.Decode(settings, &options); err != nil {
		t.add(err)
		return
	}
	matcher, err := target.Parse(expr, options.Match)
	if err != nil {
		t.report(at, "%v", err)
		return
	}
	entry.Target, entry.IgnoreMissing, entry.Order = matcher, options.IgnoreMissing, options.Order
	// As in Salt, an included file replaces the entry of a target that it repeats.
	if i := slices.IndexFunc(t.entries[:t.earlier], func(other TopEntry) bool { return other.expr == expr }); i >= 0 {
		t.entries[i] = entry
	} else {
		t.entries = append(t.entries, entry)
	}
}
