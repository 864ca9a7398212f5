package filter

import (
	"strings"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/value"
)

// jsonWriter lays JSON out as Python does. The space after each colon makes it YAML too.
type jsonWriter struct {
	*py.Call
	out      *py.Builder
	sortKeys bool
	indent   int // negative for one line
	escape   func(rune) bool
	// comma parts items, and colon a key from its value.
	comma, colon string
}

func newJSONWriter(c *py.Call, sortKeys bool, indent int) *jsonWriter {
	w := &jsonWriter{c, c.Builder(), sortKeys, indent, needsEscape, ",", ": "}
	if indent < 0 {
		w.comma = ", "
	}
	if given, _ := c.TakeKeyword("separators"); given != nil {
		pair := c.Items(given)
		if len(pair) != 2 {
			c.Fail("separators must be a pair, such as (',', ':')")
		}
		w.comma, w.colon = c.Str(pair[0]), c.Str(pair[1])
	}
	return w
}

func toJSON(c *py.Call, v Value) Value {
	w := newJSONWriter(c, c.Flag("sort_keys", true), c.IntOr("indent", -1))
	w.write(v, 0)
	return w.out.String()
}

// toHTMLSafeJSON is Salt's tojson, which unlike Jinja's keeps the order of keys.
func toHTMLSafeJSON(c *py.Call, v Value) Value {
	indent := c.IntOr("indent", -1)
	w := newJSONWriter(c, c.Flag("sort_keys", false), indent)
	onlyASCII := c.Flag("ensure_ascii", true)
	w.escape = func(r rune) bool { return needsEscape(r) || onlyASCII && r > '~' || strings.ContainsRune("<>&'", r) }
	w.write(v, 0)
	return w.out.String()
}

func (w *jsonWriter) write(v Value, depth int) {
	w.Descend(depth)
	if items, ok := py.AsSequence(v); ok {
		w.container("[", "]", items, depth, func(item Value) { w.write(item, depth+1) })
		return
	}
	switch v := v.(type) {
	case string:
		w.out.Add(escaped(v, w.escape))
	case *value.Dict:
		keys := v.Keys()
		if w.sortKeys {
			keys = w.Sorted(keys, keyOrder, false)
		}
		w.container("{", "}", keys, depth, func(key Value) {
			item, _ := v.Get(key)
			if !is[string](key) {
				key = literal(w.Call, key)
			}
			w.write(key, depth)
			w.out.Add(w.colon)
			w.write(item, depth+1)
		})
	default:
		w.out.Add(literal(w.Call, v))
	}
}

// keyOrder sorts keys of mixed types too: null, then numbers, then strings.
func keyOrder(key Value) Value { return py.NewTuple(is[string](key), key != nil, key) }

func (w *jsonWriter) container(opening, closing string, items []Value, depth int, write func(Value)) {
	w.out.Add(opening)
	for i, item := range items {
		if i > 0 {
			w.out.Add(w.comma)
		}
		w.newline(depth + 1)
		write(item)
	}
	if len(items) > 0 {
		w.newline(depth)
	}
	w.out.Add(closing)
}

func (w *jsonWriter) newline(depth int) {
	if w.indent >= 0 {
		w.out.Add("\n", w.Repeat(" ", w.indent*depth))
	}
}

func loadJSON(c *py.Call, v Value) Value {
	text := c.Str(v)
	c.Step(len(text) / 2)
	loaded, err := value.FromJSON([]byte(text))
	if err != nil {
		c.Fail("%w", err)
	}
	return loaded
}
