package schema

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hakube/hakube/pkg/value"
)

type field struct {
	Arg
	index      []int
	hasDefault bool
	// fallback is Default as a value.
	fallback value.Value
}

var fieldCache sync.Map // reflect.Type to []field

func fieldsOf(t reflect.Type) []field {
	cached, _ := fieldCache.Load(t)
	if fields, ok := cached.([]field); ok {
		return fields
	}
	var fields []field
	for _, member := range reflect.VisibleFields(t) {
		tag, tagged := member.Tag.Lookup("arg")
		if !tagged {
			continue
		}
		parts := strings.Split(tag, ",")
		f := field{index: member.Index, Arg: Arg{
			Name:     parts[0],
			Type:     typeName(member.Type),
			Doc:      member.Tag.Get("doc"),
			Required: slices.Contains(parts[1:], "required"),
			Rest:     slices.Contains(parts[1:], "rest"),
			Extra:    slices.Contains(parts[1:], "extra"),
		}}
		f.Default, f.hasDefault = member.Tag.Lookup("default")
		f.fallback = defaultValue(f.Default)
		fields = append(fields, f)
	}
	fieldCache.Store(t, fields)
	return fields
}

func argsOf(t reflect.Type) []Arg {
	fields := fieldsOf(t)
	args := make([]Arg, len(fields))
	for i, f := range fields {
		args[i] = f.Arg
	}
	return args
}

// defaultValue reads a default tag as JSON if it is JSON, and else as text.
func defaultValue(text string) value.Value {
	if text == "" || !strings.ContainsAny(text[:1], `-0123456789[{"tfn`) {
		return text
	}
	if v, err := value.FromJSON([]byte(text)); err == nil {
		return v
	}
	return text
}

func decodesItself(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Unmarshaler]())
}

func typeName(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[value.Dict]():
		return "mapping"
	case reflect.TypeFor[value.List]():
		return "list"
	case reflect.TypeFor[time.Duration]():
		return "duration"
	}
	switch kind := t.Kind(); {
	case decodesItself(t):
		return strings.ToLower(t.Name())
	case kind == reflect.Pointer:
		return typeName(t.Elem())
	case kind == reflect.Slice:
		return "list of " + typeName(t.Elem())
	case kind == reflect.Map || kind == reflect.Struct:
		return "mapping"
	case kind == reflect.Interface:
		return "any"
	case kind == reflect.Float32 || kind == reflect.Float64:
		return "number"
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.String:
		return "string"
	}
	return "integer"
}
