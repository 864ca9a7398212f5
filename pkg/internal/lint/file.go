package lint

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/jinja"
	"github.com/hakube/hakube/pkg/sls"
)

var pythonRenderer = regexp.MustCompile(`^#!\s*(py|pydsl|pyobjects)\b`)

// readFile checks the syntax of a file of the roots, once.
func (c *checker) readFile(file string, as role) {
	if c.read[file] || !c.isOwn(file) {
		return
	}
	c.read[file] = true
	text, templated, json, err := c.source(file, as)
	if pythonRenderer.MatchString(text) && as >= asSLS {
		c.fail(place{file, 1}, "Python renderers are out of scope: write the file in Jinja and YAML")
		return
	}
	for _, r := range remarksOf(err, place{file: file}) {
		c.errors[r] = true
	}
	if c.lines[file] = strings.Split(text, "\n"); err != nil {
		return
	}
	if as == asSLS && c.holdsNoStates(file, text) {
		c.note(place{file: file}, "this looks like pillar or a top file, and is checked only as YAML; every minion can read it here")
		as = asData
	} else if as == asSLS {
		c.renderable[file] = strings.HasPrefix(file, "orch/")
	}
	if !templated {
		if !json {
			c.readYAML(file, as, jinja.FileBody, plainText(file, text), nil)
		}
		return
	}
	outline := jinja.Survey(file, []byte(text))
	c.outlines[file] = outline
	for _, err := range outline.Errors {
		c.fail(place{file, err.Line}, "%s", err.Message)
	}
	if outline.Partial {
		c.note(place{file: file}, "nothing else in this file is checked until its Jinja parses")
	}
	c.followImports(file, as, outline)
	if as != asTemplate && !json {
		c.readBranches(file, as, outline)
	}
}

var (
	dottedKey  = regexp.MustCompile(`(?m)^\s+\w+\.\w+(:|$)`)
	topHeading = regexp.MustCompile(`(?m)^base:\s*$`)
)

// holdsNoStates tells of the examples and test data that a formula keeps beside its states.
func (c *checker) holdsNoStates(file, text string) bool {
	return !c.isPillar && (strings.Contains(path.Dir(file), "pillar") || strings.HasSuffix(file, "top.sls") && topHeading.MatchString(text)) &&
		!slices.ContainsFunc(dottedKey.FindAllString(text, -1), func(key string) bool {
			name := strings.Trim(key, ": \t\n")
			return c.states.has(name) || c.steps.has(name)
		})
}

func (c *checker) source(file string, as role) (text string, templated, json bool, err error) {
	if as >= asSLS {
		return (&sls.Renderer{Tree: c.files}).Source(file)
	}
	data, err := fs.ReadFile(c.files, file)
	return string(data), true, false, err
}

func (c *checker) followImports(file string, as role, outline *jinja.Outline) {
	for _, use := range outline.Uses {
		if use.Kind != jinja.FileUse {
			continue
		}
		at, found := place{file, use.Line}, c.matching(use.Name, false)
		if isVague(use.Name) {
			c.note(at, "the name of a file is computed, so it is checked only as far as a render reads it")
			continue
		}
		if len(found) == 0 && !use.Optional {
			c.fail(at, "there is no template %q%s", use.Name, c.hintAtFile(use.Name))
		}
		role := min(as, asLibrary)
		if use.Format == "yaml" {
			role = asData
		} else if use.Format != "" {
			role = asTemplate
		}
		for _, imported := range found {
			if path.Ext(imported) != ".sls" { // which is read as that
				c.queue = append(c.queue, queued{imported, role})
			}
		}
	}
}

// isVague tells that a pattern says too little of a file's name to find it by.
func isVague(pattern string) bool { return strings.Contains(path.Base(pattern), "*") }
