package ansible

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// maxSteps bounds the resolving of one variable, whose references may multiply.
const maxSteps = 1000

var (
	reference = regexp.MustCompile(`\{\{\s*([A-Za-z_]\w*)((?:\.\w+|\['[\w-]+'\]|\["[\w-]+"\]|\[\d+\])*)\s*\}\}`)
	pathStep  = regexp.MustCompile(`[\w-]+`)
	jinjaMark = regexp.MustCompile(`\{[{%#]`)
)

// Vars are what one host sees.
type Vars struct {
	*value.Dict
	host string
}

// Problem places a message at a variable, or at a path into one such as "a.b".
func (v Vars) Problem(path, message string) error {
	name, _, _ := strings.Cut(path, ".")
	at := v.Origin(name)
	at.Text = ""
	return schema.Problem{At: at, Key: path, Message: message}
}

// Resolve gives a variable with its "{{ name }}" references replaced and every scalar
// as text, or nil if it is unset. It calls used with each variable that it reads.
func (v Vars) Resolve(name string, used func(name string)) (value.Value, error) {
	if _, set := v.Get(name); !set {
		return nil, nil
	}
	resolved, err := (&resolver{Vars: v, used: used}).variable(name)
	if err != nil {
		return nil, v.Problem(name, err.Error())
	}
	return resolved, nil
}

type resolver struct {
	Vars
	used  func(string)
	open  []string
	steps int
}

func (r *resolver) variable(name string) (value.Value, error) {
	given, set := r.Get(name)
	switch {
	case !set && name == "inventory_hostname":
		return r.host, nil
	case !set:
		return nil, fmt.Errorf("it refers to %s, which the inventory does not set: write the value out", name)
	case slices.Contains(r.open, name):
		return nil, fmt.Errorf("its references form a cycle through %s", name)
	}
	r.used(name)
	r.open = append(r.open, name)
	defer func() { r.open = r.open[:len(r.open)-1] }()
	return r.resolve(given, r.Origin(name))
}

func (r *resolver) resolve(given value.Value, at value.Origin) (_ value.Value, err error) {
	if r.steps++; r.steps > maxSteps {
		return nil, fmt.Errorf("it has more than %d parts and references", maxSteps)
	}
	switch given := given.(type) {
	case nil:
		return nil, nil
	case *value.List:
		items := make([]value.Value, given.Len())
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = r.resolve(given.Items[i], given.Origin(i))
		}
		return value.NewList(items...), err
	case *value.Dict:
		dict := value.NewDict()
		for key, inner := range given.All() {
			if inner, err = r.resolve(inner, given.Origin(key)); err != nil {
				return nil, err
			}
			dict.Set(given.KeyText(key), inner)
		}
		return dict, nil
	}
	text, _ := value.AsTyped(given, at)
	return r.text(text)
}

func (r *resolver) text(text string) (value.Value, error) {
	switch {
	case strings.HasPrefix(text, vaultMark):
		return nil, errors.New("it is encrypted with ansible-vault: write the value out")
	case len(text) > 4096:
		return nil, errors.New("it is longer than 4,096 bytes")
	case jinjaMark.MatchString(reference.ReplaceAllString(text, "x")):
		return nil, errors.New("it holds Jinja other than {{ name }}, which cannot be resolved here: write the value out")
	}
	var joined strings.Builder
	done := 0
	for _, m := range reference.FindAllStringSubmatchIndex(text, -1) {
		name, path := text[m[2]:m[3]], pathStep.FindAllString(text[m[4]:m[5]], -1)
		found, err := r.variable(name)
		if err != nil {
			return nil, err
		}
		if len(path) > 0 {
			var ok bool
			if found, ok = value.Lookup(found, strings.Join(path, ":"), ":"); !ok {
				return nil, fmt.Errorf("it refers to a part of %s that is not there", name)
			}
		}
		if m[1]-m[0] == len(text) {
			return found, nil
		}
		part, isText := found.(string)
		if !isText {
			return nil, fmt.Errorf("it has %s, which is %s, in the middle of text", name, value.Kind(found))
		}
		joined.WriteString(text[done:m[0]] + part)
		done = m[1]
	}
	return joined.String() + text[done:], nil
}
