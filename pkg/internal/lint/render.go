package lint

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/jinja"
	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

var errNotRun = errors.New("lint runs no function, so from here on only the syntax is checked")

// defaults gives the pillar that ships with the states.
func (c *checker) defaults() *value.Dict {
	const file = "hakube/defaults.yaml"
	text, _ := fs.ReadFile(c.files, file) // without one there are none
	data, err := sls.ParseYAML(file, text)
	for _, r := range remarksOf(err, place{file: file}) {
		c.certain(r)
	}
	defaults, _ := data.(*value.Dict)
	return defaults
}

// renderPillar gives a sample's pillar, with a mask for each secret; if it does not render, the defaults.
func (c *checker) renderPillar(sample Sample, defaults *value.Dict) *value.Dict {
	data, err := pillar.Source{Tree: spyTree{c.packed, c}, Defaults: defaults, Cache: &c.cache, Vault: pillar.Keyless()}.Render(sample.ID, sample.Grains)
	c.sightAll(err, "top.sls", sample)
	if err != nil {
		return defaults
	}
	c.markRendered(data)
	return data
}

func (c *checker) renderStates(sample Sample, data *value.Dict) {
	renderer := &sls.Renderer{
		Tree: spyTree{c.files, c}, ID: sample.ID, Grains: sample.Grains, Pillar: data, Cache: &c.cache, Has: c.functions.has,
		Call: func(string, []value.Value, *value.Dict) (value.Value, error) { return nil, errNotRun },
	}
	if c.isOwn("top.sls") {
		_, err := renderer.Top()
		c.sightAll(err, "top.sls", sample)
	}
	for _, file := range slices.Sorted(maps.Keys(c.renderable)) {
		c.renderFile(renderer, file, sample)
	}
}

func (c *checker) renderFile(renderer *sls.Renderer, file string, sample Sample) {
	data, err := renderer.Data(file, nil)
	if c.sightAll(err, file, sample); err != nil {
		return
	}
	body, _ := data.(*value.Dict)
	c.markRendered(data)
	c.checkStates(file, body, true, func(r remark) { c.sight(r, sample.Name, max(c.certaintyAt(r.place), ifEverySample)) })

	name := strings.TrimSuffix(file, ".sls")
	if found, _ := renderer.Find(name); len(found) != 1 || found[0].Path != file {
		return // no name leads to it, so it is only ever imported
	}
	states, err := renderer.Compile([]string{strings.TrimSuffix(name, "/init")})
	c.sightAll(err, file, sample)
	vocabulary, known := c.States, c.states
	if c.renderable[file] {
		vocabulary, known = c.Steps, c.steps
	}
	for _, state := range states {
		for _, problem := range problemsOf(vocabulary.Check(state), state) {
			switch r := remarkOn(state, problem, known.has(state.Module+"."+state.Function)); {
			case state.Module == "module" && strings.Contains(r.message, sls.ErrNoFunction.Error()) && (problem.Key != "" || functionName.MatchString(state.Name)): // checkStates has said it
			case lacking.MatchString(r.message):
				c.sight(r, sample.Name, always)
			default:
				c.sight(r, sample.Name, c.certaintyAt(r.place))
			}
		}
	}
}

func (c *checker) markRendered(data value.Value) {
	eachEntry(data, value.Origin{}, func(e entry) { c.rendered[placeOf(e.at)] = true })
}

var (
	undefinedName = regexp.MustCompile(`^(\w+) is undefined$`)
	lacking       = regexp.MustCompile(`not supported|unknown (filter|test|key|state)|no such function|nested more than`)
	// needsOthers is what the files beside it in a top file may put right.
	needsOthers = regexp.MustCompile(`\bextend|matches no state`)
	outsideData = regexp.MustCompile(`grains|pillar|salt\b|opts|import|\{%\W*(include|extends)`)
)

// sightAll takes the errors of a render of file.
func (c *checker) sightAll(err error, file string, sample Sample) {
	_, inJinja := errors.AsType[*jinja.Error](err)
	for _, r := range remarksOf(err, place{file: file}) {
		sure := c.certaintyAt(r.place)
		switch name := undefinedName.FindStringSubmatch(r.message); {
		case strings.HasSuffix(r.message, errNotRun.Error()):
			c.stops[r] = true
			continue
		case !inJinja && needsOthers.MatchString(r.message):
			c.note(r.place, "when the file is applied alone: %s", r.message)
			continue
		case lacking.MatchString(r.message) || !inJinja && c.doubted[r.place] || name != nil && !c.isPillar && !c.isBound(name[1]):
			sure = always
		case strings.HasSuffix(r.message, fs.ErrNotExist.Error()):
			sure = max(sure, ifEverySample)
		case inJinja && (r.file != file || c.dependsOnData(file)):
			sure = never
		}
		c.sight(r, sample.Name, sure)
	}
}

// certaintyAt tells whether a fault on a line can be blamed on the samples.
func (c *checker) certaintyAt(at place) certainty {
	lines := c.lines[at.file]
	switch {
	case lines == nil:
		return never
	case !c.dependsOnData(at.file) && path.Ext(at.file) == ".sls":
		return always
	case at.line > 0 && at.line <= len(lines) && !strings.Contains(lines[at.line-1], "{{") && !strings.Contains(lines[at.line-1], "{%"):
		return always
	case len(c.PillarRoots) > 0:
		return ifEverySample
	}
	return never
}

func (c *checker) dependsOnData(file string) bool {
	return slices.ContainsFunc(c.lines[file], outsideData.MatchString)
}

// spyTree has the files that a render reads checked too, whatever computed their names.
type spyTree struct {
	fs.FS
	checker *checker
}

func (t spyTree) Stat(name string) (fs.FileInfo, error) { return fs.Stat(t.FS, name) }

func (t spyTree) Open(name string) (fs.File, error) {
	switch path.Ext(name) {
	case ".yaml", ".yml":
		t.checker.readFile(name, asData)
	case ".json", ".txt":
		t.checker.readFile(name, asTemplate)
	default:
		t.checker.readFile(name, asLibrary)
	}
	return t.FS.Open(name)
}
