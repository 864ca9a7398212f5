package pillar

import (
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// leaf is a scalar, or with isKey the key of a mapping, and where it lies.
type leaf struct {
	value value.Value
	isKey bool
	at    value.Origin
	// path holds the keys and indexes that lead to it, until the visit ends.
	path []value.Value
}

func (l *leaf) key() string {
	names := make([]string, len(l.path))
	for i, step := range l.path {
		if index, ok := step.(int); ok {
			names[i] = strconv.Itoa(index)
		} else {
			names[i] = value.Str(step)
		}
	}
	return strings.Join(names, ":")
}

func (l *leaf) problem(message string) schema.Problem {
	return schema.Problem{At: value.Origin{File: l.at.File, Line: l.at.Line}, Key: l.key(), Message: message}
}

// walk visits the leaves of v. visit may replace a string that is no key.
func walk(v value.Value, path []value.Value, visit func(*leaf)) {
	entry := func(step, item value.Value, at value.Origin) (replaced value.Value, changed bool) {
		switch item.(type) {
		case *value.Dict, *value.List:
			walk(item, append(path, step), visit)
			return item, false
		}
		l := leaf{value: item, at: at, path: append(path, step)}
		visit(&l)
		_, isText := item.(string)
		return l.value, isText && l.value != item
	}
	switch v := v.(type) {
	case *value.Dict:
		for key, item := range v.All() {
			at := v.Origin(key)
			visit(&leaf{value: key, isKey: true, at: at, path: path})
			if replaced, changed := entry(key, item, at); changed {
				v.SetAt(key, replaced, value.Origin{File: at.File, Line: at.Line, Quoted: true})
			}
		}
	case *value.List:
		edited := value.NewList()
		for i := range v.Len() {
			at := v.Origin(i)
			replaced, changed := entry(i, v.Items[i], at)
			if changed {
				at = value.Origin{File: at.File, Line: at.Line, Quoted: true}
			}
			edited.AppendAt(replaced, at)
		}
		if v != nil {
			*v = *edited
		}
	}
}
