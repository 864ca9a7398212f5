package filter

import (
	"slices"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/value"
)

// maxSimpleKey is safely under the 1024 characters after which YAML needs "?" before a key.
const maxSimpleKey = 1000

// yamlWriter never folds a line or makes an anchor, so its output can be indented and embedded.
type yamlWriter struct {
	*py.Call
	out *py.Builder
	// flatFlows writes the lists and dicts that hold only scalars on one line.
	flatFlows bool
}

func toYAML(c *py.Call, v Value) Value {
	style := c.ArgOr("flow_style", true)
	if c.Flag("sort_keys", false) {
		v = sortedCopy(c, v, 0)
	}
	return writeYAML(c, v, style)
}

// toStateArguments writes a dict as a list of "- key: value".
func toStateArguments(c *py.Call, v Value) Value {
	arguments := value.NewList()
	for key, item := range dict(c, v).All() {
		c.Step(4)
		arguments.Items = append(arguments.Items, value.DictOf(key, item))
	}
	return writeYAML(c, arguments, c.ArgOr("flow_style", false))
}

func writeYAML(c *py.Call, v, flowStyle Value) string {
	w := yamlWriter{c, c.Builder(), flowStyle == nil}
	if py.Truthy(flowStyle) || !isContainer(v) {
		w.flow(v, 0)
	} else {
		w.block(v, "", 0)
	}
	return w.out.String()
}

func (w yamlWriter) scalar(v Value, mayBePlain func(string) bool) string {
	text, ok := v.(string)
	switch {
	case !ok:
		return yamlLiteral(w.Call, v)
	case mayBePlain(text):
		return text
	default:
		return quoted(text)
	}
}

// key writes a key and its colon; gap parts the two if the key is long.
func (w yamlWriter) key(text, gap string) {
	if len(text) > maxSimpleKey {
		w.out.Add("? ", text, gap, ":")
	} else {
		w.out.Add(text, ":")
	}
}

func (w yamlWriter) flow(v Value, depth int) {
	w.Descend(depth)
	separator := ""
	if items, ok := py.AsSequence(v); ok {
		w.out.Add("[")
		for _, item := range items {
			w.out.Add(separator)
			w.flow(item, depth+1)
			separator = ", "
		}
		w.out.Add("]")
	} else if d, ok := v.(*value.Dict); ok {
		w.out.Add("{")
		for key, item := range d.All() {
			w.out.Add(separator)
			w.key(w.scalar(key, isPlain), " ")
			w.out.Add(" ")
			w.flow(item, depth+1)
			separator = ", "
		}
		w.out.Add("}")
	} else {
		w.out.Add(w.scalar(v, isPlain))
	}
}

// takesLines reports whether v is written as a block.
func (w yamlWriter) takesLines(v Value) bool {
	if !isContainer(v) || !w.flatFlows {
		return isContainer(v) && w.Len(v) > 0
	}
	items, _ := py.AsSequence(v)
	d, _ := v.(*value.Dict)
	for _, item := range d.All() {
		items = append(items, item)
	}
	w.Step(len(items))
	return slices.ContainsFunc(items, isContainer)
}

// block writes v from the current column; margin starts each later line.
func (w yamlWriter) block(v Value, margin string, depth int) {
	if w.Descend(depth); !isContainer(v) {
		w.out.Add(w.scalar(v, isPlainInBlock))
		return
	}
	if !w.takesLines(v) {
		w.flow(v, depth)
		return
	}
	newline, separator := "\n"+margin, ""
	items, _ := py.AsSequence(v)
	for _, item := range items {
		w.out.Add(separator, "- ")
		w.block(item, margin+"  ", depth+1)
		separator = newline
	}
	d, _ := v.(*value.Dict)
	for key, item := range d.All() {
		w.out.Add(separator)
		w.key(w.scalar(key, isPlainInBlock), newline)
		inner := margin
		if is[*value.Dict](item) {
			inner += "  "
		}
		if w.takesLines(item) {
			w.out.Add("\n", inner)
		} else {
			w.out.Add(" ")
		}
		w.block(item, inner, depth+1)
		separator = newline
	}
}
