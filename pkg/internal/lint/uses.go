package lint

import (
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/jinja"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
)

// mineGet is the one function, beside those built into the language, that an orchestration's templates have.
const mineGet = "mine.get"

// checkUses checks what the templates name. It comes last, since a name may be defined in any of them.
func (c *checker) checkUses() {
	filters, tests := jinja.Filters(), jinja.Tests()
	for file, outline := range c.outlines {
		for _, use := range outline.Uses {
			at := place{file, use.Line}
			switch use.Kind {
			case jinja.FilterUse:
				c.checkAmong(at, "filter", use.Name, filters)
			case jinja.TestUse:
				c.checkAmong(at, "test", use.Name, tests)
			case jinja.MethodUse:
				if !jinja.HasMethod(use.Name) && !c.isBound(use.Name) {
					c.fail(at, "no value has a method %q, and no macro has that name", use.Name)
				}
			case jinja.CallUse:
				if !c.isBound(use.Name) && !isGlobal(use.Name) {
					c.fail(at, "there is no function or macro %q", use.Name)
				}
			case jinja.SaltUse:
				c.checkSaltCall(at, use, outline)
			case jinja.GrainUse:
				c.checkGrain(at, use.Name)
			case jinja.ProbeUse, jinja.FileUse:
			}
		}
	}
}

func (c *checker) checkAmong(at place, kind, name string, known []string) {
	if strings.Contains(name, "*") {
		c.note(at, "not checked, since a template computes it: the name of a %s", kind)
	} else if !slices.Contains(known, name) {
		c.fail(at, "unknown %s %q%s", kind, name, schema.Hint(name, known))
	}
}

func (c *checker) isBound(name string) bool {
	for _, outline := range c.outlines {
		if outline.Bound[name] || outline.Partial {
			return true
		}
	}
	return false
}

func isGlobal(name string) bool {
	text, _ := new(sls.Renderer).Template("", []byte("{{ "+name+" is defined }}"), nil) // an error is a no
	return text == "True" || name == "caller" || name == "super" || name == "loop"
}

func (c *checker) checkSaltCall(at place, use jinja.Use, outline *jinja.Outline) {
	name := use.Name
	onMaster := (c.isPillar || c.renderable[at.file] && name != mineGet) && !c.builtins.has(name)
	probed := slices.ContainsFunc(outline.Uses, func(other jinja.Use) bool { return other.Kind == jinja.ProbeUse && other.Name == name })
	switch {
	case strings.Contains(name, "*"):
		c.note(at, "not checked, since a template computes it: the name of a function")
	case probed && (onMaster || !c.functions.has(name)):
		c.note(at, "there is no function %q here, but the template asks whether there is", name)
	case !c.functions.has(name):
		c.certain(c.noFunction(at, name))
	case onMaster:
		c.fail(at, "%s runs only on a minion, and pillar and orchestrations are rendered on the master", name)
	case use.Call != nil:
		for _, r := range remarksOf(c.functions[name].Check(use.Call.Args, use.Call.Kwargs), at) {
			c.fail(at, "%s: %s", name, r.message)
		}
	}
}

func (c *checker) noFunction(at place, name string) remark {
	return remark{at, "unknown function " + quote(name) + c.functions.hint(name)}
}

func (c *checker) hintAtFile(name string) string { return schema.Hint(name, c.all) }
