package sls

import (
	"github.com/hakube/hakube/pkg/internal/glob"
	"github.com/hakube/hakube/pkg/value"
)

// Compile renders the named SLS files and those they include, and returns their
// states in definition order, as amended by "order". A requisite that matches
// nothing is left for its state to fail on; a cycle is an error. The error has
// a line for each problem found.
func (r *Renderer) Compile(names []string) ([]*State, error) {
	c := newCompiler(r)
	for _, name := range names {
		c.include(name, value.Origin{})
	}
	return c.finish()
}

type compiler struct {
	reporter
	renderer     *Renderer
	files        map[string]*loadedFile // by path
	filesByName  map[string]*loadedFile // by each name a file was reached by
	declarations []*declaration
	byID         map[string][]*declaration
	extensions   []*declaration
	excludedIDs  map[string]bool
	excludedSLS  []string
}

type loadedFile struct {
	File
	includes []*loadedFile
	// rank counts the files reached before it, so it is lower than that of what it includes.
	rank int
}

func newCompiler(r *Renderer) *compiler {
	return &compiler{
		renderer:    r,
		files:       map[string]*loadedFile{},
		filesByName: map[string]*loadedFile{},
		byID:        map[string][]*declaration{},
		excludedIDs: map[string]bool{},
	}
}

// finish stops at the first stage that has problems, since later ones would
// mostly report their consequences.
func (c *compiler) finish() ([]*State, error) {
	if err := c.err(); err != nil {
		return nil, err
	}
	c.extend()
	chunks := c.expand()
	c.link(chunks)
	if err := c.err(); err != nil {
		return nil, err
	}
	var states []*State
	for _, chunk := range chunks {
		if !chunk.excluded {
			states = append(states, chunk.State)
		}
	}
	if _, cycles := schedule(states); len(cycles) > 0 {
		return nil, cycles
	}
	return states, nil
}

func (c *compiler) include(name string, at value.Origin) []*loadedFile {
	files, err := c.renderer.Find(name)
	if err != nil && at.File == "" {
		c.add(err)
	} else if err != nil {
		c.report(at, "%v", err)
	}
	var included []*loadedFile
	for _, file := range files {
		loaded := c.files[file.Path]
		if loaded == nil {
			loaded = &loadedFile{File: file, rank: len(c.files)}
			c.files[file.Path] = loaded
			c.read(loaded)
		}
		c.filesByName[file.SLS] = loaded
		included = append(included, loaded)
	}
	return included
}

func (c *compiler) rank(sls string) int {
	if file := c.filesByName[sls]; file != nil {
		return file.rank
	}
	return 0
}

func (c *compiler) read(file *loadedFile) {
	// Ids stay as typed, at the top and under extend.
	data, err := c.renderer.load(file.File, nil, 2)
	if err != nil {
		c.add(err)
		return
	}
	start := value.Origin{File: file.Path, Line: 1}
	body, ok := data.(*value.Dict)
	if !ok && data != nil {
		c.report(start, "an SLS file must map state ids to states, but this one is %s", value.Kind(data))
	}
	includes, _ := body.Get("include")
	c.includeAll(file, includes, orElse(body.Origin("include"), start))
	for key, content := range body.All() {
		switch at := orElse(body.Origin(key), start); key {
		case "include":
		case "exclude":
			c.exclude(content, at)
		case "extend":
			c.noteExtensions(content, file.SLS, at)
		default:
			c.define(value.Str(key), content, file.SLS, at)
		}
	}
}

func (c *compiler) includeAll(file *loadedFile, includes value.Value, at value.Origin) {
	if _, ok := includes.(*value.List); !ok && includes != nil {
		c.report(at, "include must be a list of SLS names, not %s", value.Kind(includes))
		return
	}
	for item, at := range itemsOf(includes, at) {
		if environment, content, inner, ok := onlyEntry(item); ok && environment == "base" {
			item, at = content, orElse(inner, at)
		}
		name, ok := value.AsTyped(item, at)
		if !ok {
			c.report(at, `include takes SLS names, not %s; "base" is the only environment`, value.Kind(item))
			continue
		}
		name, err := file.Resolve(name)
		if err != nil {
			c.report(at, "%v", err)
			continue
		}
		file.includes = append(file.includes, c.include(name, at)...)
	}
}

func (c *compiler) exclude(items value.Value, at value.Origin) {
	for item, at := range itemsOf(items, at) {
		kind := "sls"
		if key, content, inner, ok := onlyEntry(item); ok {
			kind, item, at = key, content, orElse(inner, at)
		}
		switch name, ok := value.AsTyped(item, at); {
		case ok && kind == "sls":
			c.excludedSLS = append(c.excludedSLS, name)
		case ok && kind == "id":
			c.excludedIDs[name] = true
		default:
			c.report(at, `exclude takes "- sls: NAME" and "- id: ID"`)
		}
	}
}

func (c *compiler) isExcluded(d *declaration) bool {
	for _, pattern := range c.excludedSLS {
		if glob.Match(pattern, d.sls) {
			return true
		}
	}
	return c.excludedIDs[d.id]
}
