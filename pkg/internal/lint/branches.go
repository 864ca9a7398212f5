package lint

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/hakube/hakube/pkg/jinja"
	"github.com/hakube/hakube/pkg/value"
)

// maxSketched bounds the YAML that is parsed for one file, in bytes.
const maxSketched = 4 << 20

func (c *checker) readBranches(file string, as role, outline *jinja.Outline) {
	branches, complete := outline.Branches()
	done, spent, full := map[string]bool{}, 0, false
	for i, branch := range branches {
		if spent > maxSketched {
			complete = false
			break
		}
		sketch := branch.Sketch(full)
		if done[sketch.Text] {
			continue
		}
		done[sketch.Text], spent = true, spent+len(sketch.Text)
		// In a large file one sketch must serve many branches.
		full = full || i == 0 && len(branches)*len(sketch.Text) > maxSketched
		c.readYAML(file, as, branch.Kind, sketched(sketch), func() yamlText { return sketched(branch.Sketch(true)) })
		for _, gap := range sketch.Gaps {
			// Further in, it is the value of an argument.
			const argumentIndent = 4
			if as == asSLS && !c.isPillar && branch.Kind == jinja.FileBody && !gap.Elsewhere && gap.Indent <= argumentIndent {
				c.computed(place{file, gap.Line}, "whole lines, which may be states or arguments")
			}
		}
	}
	if !complete {
		c.note(place{file: file}, "the file has too many branches for all to be checked")
	}
}

// readYAML checks one way through a file. fuller, if set, gives it with the optional parts that text leaves out.
func (c *checker) readYAML(file string, as role, kind jinja.BodyKind, text yamlText, fuller func() yamlText) {
	whole := kind == jinja.FileBody && as >= asData
	documents, faults := text.parse()
	if len(faults) > 0 && fuller != nil {
		// The fault may lie in a mix of branches that never comes about.
		more, remaining := fuller().parse()
		faults = slices.DeleteFunc(faults, func(fault) bool { return len(remaining) == 0 })
		for i, f := range faults {
			faults[i].sure = f.sure && slices.ContainsFunc(remaining, func(other fault) bool { return other.place == f.place }) && !c.inOtherBranch(f)
		}
		if len(faults) == 0 {
			documents = more
		}
	}
	for _, f := range faults {
		switch mustParse := whole || kind == jinja.YAMLBody; {
		case mustParse && f.sure:
			c.errors[f.remark] = true
		case mustParse || !c.isPillar && stateLine.MatchString(text.text):
			c.doubted[f.place] = true
			c.computed(f.place, "the shape of this YAML, and so the states in it")
		}
	}
	for _, data := range documents {
		c.checkDocument(file, as, whole, data)
	}
}

var (
	firstKey  = regexp.MustCompile(`^duplicate key .*:(\d+)$`)
	branchEnd = regexp.MustCompile(`\{%\W*(else|elif|endif)`)
)

// inOtherBranch tells that the first of two equal keys may never be rendered together with the second.
func (c *checker) inOtherBranch(f fault) bool {
	found, lines := firstKey.FindStringSubmatch(f.message), c.lines[f.file]
	if found == nil {
		return false
	}
	first, _ := strconv.Atoi(found[1]) // the pattern admits only digits
	last := min(f.line, len(lines))
	return slices.ContainsFunc(lines[min(max(first-1, 0), last):last], branchEnd.MatchString)
}

var stateLine = regexp.MustCompile(`(?m)^\s+[a-z_]+\.[a-z_]+:\s*\n\s+- `)

func (c *checker) checkDocument(file string, as role, whole bool, data value.Value) {
	body, _ := data.(*value.Dict)
	switch {
	case as == asData:
	case as == asTop && whole:
		c.checkTop(body)
	case c.isPillar && whole:
		c.checkIncludes(file, body, c.certain)
		c.checkCiphertexts(body)
	case !c.isPillar:
		c.checkStates(file, body, whole, c.certain)
	}
}

// certain is how the look at the syntax reports.
func (c *checker) certain(r remark) { c.errors[r] = true }
