package lint

import (
	"path"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

const onlyBase = "environments other than base are out of scope: give each as a root of its own"

// checkIncludes checks that the files which an SLS file includes exist.
func (c *checker) checkIncludes(file string, body *value.Dict, report func(remark)) {
	listed, _ := body.Get("include")
	for _, item := range entriesOf(listed, body.Origin("include")) {
		if options, ok := item.value.(*value.Dict); ok && options.Len() == 1 {
			switch only := entriesOf(options, item.at)[0]; {
			case c.isPillar:
				item.value = only.key
			case only.key == "base" || isComputed(only.key):
				item.value = only.value
			default:
				report(remark{placeOf(item.at), quote(only.key) + ": " + onlyBase})
			}
		}
		if name, ok := value.AsTyped(item.value, item.at); ok {
			c.checkName(sls.File{Path: file}, name, item.at, report)
		}
	}
}

// checkName gives the files that an SLS name in from stands for.
func (c *checker) checkName(from sls.File, name string, at value.Origin, report func(remark)) (files []sls.File) {
	if isComputed(name) {
		c.computed(placeOf(at), "the name of an SLS file")
		return nil
	}
	name, err := from.Resolve(name)
	if err == nil {
		files, err = (&sls.Renderer{Tree: c.files}).Find(name)
	}
	if err != nil {
		report(remark{placeOf(at), err.Error()})
	}
	return files
}

// checkSources checks what a state takes from the tree, and queues what it renders.
func (c *checker) checkSources(d declared, report func(remark)) {
	templated := slices.ContainsFunc(d.args, func(arg entry) bool { return arg.key == "template" && arg.value == "jinja" })
	for _, arg := range d.args {
		switch text, _ := arg.value.(string); {
		case (arg.key == "saltenv" || arg.key == "__env__") && text != "" && text != "base" && !isComputed(text):
			report(remark{placeOf(arg.at), arg.key + ": " + onlyBase})
		case arg.key == "sls" && d.function == "salt.state":
			for _, item := range entriesOf(arg.value, arg.at) {
				for name := range strings.SplitSeq(value.Str(item.value), ",") {
					c.checkName(sls.File{}, strings.TrimSpace(name), item.at, report)
				}
			}
		case pillar.LooksEncrypted(value.Repr(arg.value)):
			c.note(placeOf(arg.at), "only pillar files are decrypted, so the state gets this as a ciphertext")
		case arg.key == "source": // of several, the first that exists
			c.checkAlternatives(entriesOf(arg.value, arg.at), templated, func(r remark) {
				if !strings.HasSuffix(r.message, onlyBase) { // the state's own check says that
					report(r)
				}
			})
		case arg.key != "context" && arg.key != "defaults" && !sls.CompilerTakes(arg.key):
			for _, item := range entriesOf(arg.value, arg.at) {
				if strings.HasPrefix(value.Str(item.value), "salt://") {
					c.checkAlternatives([]entry{item}, templated, report)
				}
			}
		}
	}
}

func (c *checker) checkAlternatives(sources []entry, templated bool, report func(remark)) {
	var missing []remark
	for _, source := range sources {
		if withHash, ok := source.value.(*value.Dict); ok && withHash.Len() == 1 {
			source.value = withHash.Keys()[0]
		}
		at, text := placeOf(source.at), value.Str(source.value)
		location, inTree := strings.CutPrefix(text, "salt://")
		location, query, _ := strings.Cut(location, "?")
		pattern := path.Clean(strings.TrimLeft(patternOf(location), "/|"))
		var found []string
		if inTree {
			found = c.matching(pattern, true)
		}
		switch {
		case inTree && query != "" && query != "saltenv=base" && !isComputed(query):
			report(remark{at, quote(text) + ": " + onlyBase})
		case inTree && len(found) == 0 && pattern != ".":
			missing = append(missing, remark{at, "there is no " + quote(text) + c.hintAtFile(pattern)})
		case isComputed(text) && (inTree || strings.HasPrefix(patternOf(text), "*")):
			c.computed(at, "a source")
		}
		for _, file := range found {
			if templated && !isVague(pattern) {
				c.queue = append(c.queue, queued{file, asTemplate})
			}
		}
	}
	if len(missing) > 0 && len(missing) == len(sources) {
		last := missing[len(missing)-1]
		if len(missing) > 1 {
			last.message = "none of the sources exists: " + last.message
		}
		report(last)
	}
}

// checkCiphertexts finds what is damaged, also in a pillar file that no sample is given.
func (c *checker) checkCiphertexts(body *value.Dict) {
	eachEntry(body, value.Origin{}, func(e entry) {
		if text, _ := e.value.(string); !isComputed(text) {
			if err := pillar.CheckArmor(text); err != nil {
				c.fail(placeOf(e.at), "%s", strings.TrimPrefix(patternOf(e.key)+": "+err.Error(), ": "))
			}
		}
	})
}

// checkCalledFunctions checks the names of the functions that a state or a step calls.
func (c *checker) checkCalledFunctions(d declared, report func(remark)) {
	callsByKey := strings.HasPrefix(d.function, "module.") && slices.ContainsFunc(d.args, func(arg entry) bool { return strings.Contains(arg.key, ".") })
	callsByName := d.function == "salt.function" || strings.HasPrefix(d.function, "module.") && !callsByKey
	check := func(name string, at value.Origin) {
		if isComputed(name) {
			c.computed(placeOf(at), "the name of a function")
		} else if !c.functions.has(name) {
			report(c.noFunction(placeOf(at), name))
		}
	}
	mayBeNamed := slices.ContainsFunc(d.args, func(arg entry) bool { return strings.HasPrefix(arg.key, "name") || isComputed(arg.key) })
	if callsByName && !d.extension && !mayBeNamed && functionName.MatchString(d.id) {
		check(d.id, d.at)
	}
	for _, arg := range d.args {
		switch {
		case callsByKey && strings.Contains(arg.key, "."):
			name, _, _ := strings.Cut(arg.key, ":")
			check(name, arg.at)
		case callsByName && arg.key == "name":
			check(value.Str(arg.value), arg.at)
		case (arg.key == "onlyif" || arg.key == "unless") && isComputed(value.Repr(arg.value)): // else the state's own check sees it
			eachEntry(arg.value, arg.at, func(e entry) {
				if e.key == "fun" {
					check(value.Str(e.value), e.at)
				}
			})
		}
	}
}
