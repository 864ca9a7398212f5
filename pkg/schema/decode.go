// Package schema fills typed structs from SLS arguments, pillar and calls, and
// describes those structs as signatures.
//
// A field takes part if it has an arg tag; embedded structs are flattened.
//
//	arg:"name"           an optional key
//	arg:"name,required"  a key that must be given
//	arg:"name,rest"      a slice of the remaining positional arguments
//	arg:",extra"         a *value.Dict of the keys that no field takes
//	default:"..."        used when the key is absent or null
//	doc:"..."            one line of help
//
// A field may be a string (a number or boolean gives its text as typed), bool,
// integer, float, time.Duration (seconds, or as in "30s"), Mode, value.Value,
// *value.Dict, *value.List or Unmarshaler, or a pointer, slice (a lone item is
// a list of one), string-keyed map or struct of those.
package schema

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

// Unmarshaler is a type that decodes itself. It is not called for null. Its
// errors should not quote the value, which may be secret.
type Unmarshaler interface {
	UnmarshalValue(v value.Value, at value.Origin) error
}

// Decode fills the struct that into points to, and returns every problem at
// once as Problems. Good keys are filled in regardless. A struct, nested or
// not, that has a "Validate() error" method is then validated, unless it lacks
// a required key; Validate may return Problems with keys relative to itself.
func Decode(d *value.Dict, into any) error {
	var dec decoder
	dec.structure(d, reflect.ValueOf(into).Elem(), place{})
	return dec.problems.Err()
}

// DecodeCall is Decode for a function call: args fill the fields in order.
func DecodeCall(args []value.Value, kwargs *value.Dict, into any) error {
	named, problems := bind(argsOf(reflect.TypeOf(into).Elem()), args, kwargs)
	if len(problems) > 0 {
		return problems
	}
	return Decode(named, into)
}

type decoder struct{ problems Problems }

// place is a value's key path and origin.
type place struct {
	key string
	at  value.Origin
}

func (p place) child(key string, at value.Origin) place {
	if p.key != "" {
		key = strings.TrimSuffix(p.key+":"+key, ":")
	}
	if at.File == "" {
		at.File, at.Line = p.at.File, p.at.Line
	}
	return place{key, at}
}

func (dec *decoder) report(p place, message string) {
	at := value.Origin{File: p.at.File, Line: p.at.Line}
	dec.problems = append(dec.problems, Problem{At: at, Key: p.key, Message: message})
}

func (dec *decoder) structure(d *value.Dict, into reflect.Value, p place) {
	fields, first := fieldsOf(into.Type()), len(dec.problems)
	dec.unknownKeys(d, into, fields, p)
	complete := true
	for _, f := range fields {
		if !f.Extra && !dec.field(d, into.FieldByIndex(f.index), f, p) {
			complete = false
		}
	}
	if validator, ok := into.Addr().Interface().(interface{ Validate() error }); ok && complete {
		dec.validated(validator.Validate(), d, p, dec.problems[first:])
	}
}

// field reports false if a required key is missing or unusable.
func (dec *decoder) field(d *value.Dict, into reflect.Value, f field, parent place) bool {
	v, given := d.Get(f.Name)
	p, before := parent.child(f.Name, d.Origin(f.Name)), len(dec.problems)
	switch {
	case v != nil || given && into.Kind() == reflect.Interface:
		dec.value(v, into, p)
		return !f.Required || len(dec.problems) == before
	case f.Required:
		dec.report(p, "is required")
		return false
	case f.hasDefault:
		p.at.Text = f.Default
		dec.value(value.Clone(f.fallback), into, p)
	case into.Kind() == reflect.Struct && !decodesItself(into.Type()):
		dec.structure(nil, into, p)
	}
	return true
}

func (dec *decoder) unknownKeys(d *value.Dict, into reflect.Value, fields []field, p place) {
	var extra *value.Dict
	if i := slices.IndexFunc(fields, func(f field) bool { return f.Extra }); i >= 0 {
		extra = value.NewDict()
		into.FieldByIndex(fields[i].index).Set(reflect.ValueOf(extra))
	}
	for key, v := range d.All() {
		name := value.Str(key)
		switch {
		case slices.ContainsFunc(fields, func(f field) bool { return !f.Extra && f.Name == name }):
		case extra != nil:
			extra.SetAt(key, v, d.Origin(key))
		default:
			dec.report(p.child(name, d.Origin(key)), unknown(name, argsOf(into.Type())))
		}
	}
}

// validated records what Validate found, but not what merely follows from a
// key that could not be decoded.
func (dec *decoder) validated(err error, d *value.Dict, p place, earlier Problems) {
	if err == nil {
		return
	}
	var found Problems
	if !errors.As(err, &found) {
		if len(earlier) == 0 {
			dec.report(p, err.Error())
		}
		return
	}
	for _, problem := range found {
		if problem.At.File == "" {
			problem.At = originOf(d, problem.Key)
		}
		where := p.child(problem.Key, problem.At)
		if !slices.ContainsFunc(earlier, func(e Problem) bool { return e.Key == where.key }) {
			dec.report(where, problem.Message)
		}
	}
}

// originOf returns the origin of the longest part of path that d holds.
func originOf(d *value.Dict, path string) (at value.Origin) {
	for key := range strings.SplitSeq(path, ":") {
		if found := d.Origin(key); found.File != "" {
			at = found
		}
		inner, _ := d.Get(key)
		d, _ = inner.(*value.Dict)
	}
	return at
}
