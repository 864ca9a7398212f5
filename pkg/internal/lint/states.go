package lint

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

var functionName = regexp.MustCompile(`^[a-z_][a-z0-9_]*\.[a-z_][a-z0-9_]*$`)

func quote(text string) string { return fmt.Sprintf("%.120q", patternOf(text)) }

// declared is one state function with its arguments, any of which may be computed.
type declared struct {
	id, function string
	at           value.Origin
	args         []entry
	// extension tells that it amends a state that is declared elsewhere.
	extension bool
}

// checkStates checks what body declares. Unless it is the whole of a file, it may be anything, and what is no state is passed over.
func (c *checker) checkStates(file string, body *value.Dict, whole bool, report func(remark)) {
	var states []declared
	for _, e := range entriesOf(body, value.Origin{File: file}) {
		switch e.key {
		case "include", "exclude":
		case "extend":
			for _, extended := range entriesOf(e.value, e.at) {
				states = append(states, declarations(extended, true)...)
			}
		default:
			states = append(states, declarations(e, false)...)
		}
	}
	if whole {
		c.checkIncludes(file, body, report)
	} else {
		states = slices.DeleteFunc(states, func(d declared) bool { return !functionName.MatchString(d.function) || len(d.args) == 0 })
	}
	if _, isSLS := c.renderable[file]; isSLS && slices.ContainsFunc(states, c.isStep) {
		c.renderable[file] = true
	}
	for _, d := range states {
		orchestration := c.renderable[file] || !whole && c.isStep(d)
		switch _, function, _ := strings.Cut(d.function, "."); {
		case isComputed(d.function):
			c.computed(placeOf(d.at), "the name of a state function")
		case function != "":
			c.checkState(d, orchestration, report)
		}
		c.checkSources(d, report)
	}
}

func (c *checker) isStep(d declared) bool {
	return strings.HasPrefix(d.function, "salt.") || c.steps.has(d.function) && !c.states.has(d.function)
}

// declarations reads what lies under an id. It leaves it to the compiler to say what is malformed.
func declarations(id entry, extension bool) (found []declared) {
	if short, ok := id.value.(string); ok && functionName.MatchString(short) {
		return []declared{{id: id.key, function: short, at: id.at}}
	}
	blocks, _ := id.value.(*value.Dict)
	for _, block := range entriesOf(blocks, id.at) {
		d := declared{id: id.key, function: block.key, at: block.at, extension: extension}
		if _, isList := block.value.(*value.List); !isList && block.value != nil && !strings.Contains(block.key, ".") {
			continue
		}
		for _, item := range entriesOf(block.value, block.at) {
			if word, isText := item.value.(string); isText && !strings.Contains(d.function, ".") {
				d.function += "." + word
			} else if isText && isComputed(word) {
				d.args = append(d.args, entry{word, nil, item.at})
			} else if named, ok := item.value.(*value.Dict); ok {
				d.args = append(d.args, entriesOf(named, item.at)...)
			}
		}
		found = append(found, d)
	}
	return found
}

// checkState finds a function or an argument that there is not. What is missing from the
// state, or does not go together, is left to a render: a branch may make up for it.
func (c *checker) checkState(d declared, orchestration bool, report func(remark)) {
	vocabulary, signature := c.States, c.states[d.function]
	if orchestration {
		vocabulary, signature = c.Steps, c.steps[d.function]
	}
	module, function, _ := strings.Cut(d.function, ".")
	state := &sls.State{ID: "id", Name: "id", Module: module, Function: function, At: d.at, Args: value.DictOf("name", "/id")}
	exact := !d.extension
	for _, arg := range d.args {
		switch computed := isComputed(value.Repr(arg.value)); {
		case isComputed(arg.key):
			c.computed(placeOf(arg.at), "the name of an argument")
			exact = false
		case sls.CompilerTakes(arg.key):
			exact = exact && arg.key != "names"
		case computed:
			state.Args.SetAt(arg.key, nil, arg.at)
			exact = false
		default:
			state.Args.SetAt(arg.key, arg.value, arg.at)
		}
	}
	if c.checkCalledFunctions(d, report); module == "module" && signature.Name != "" {
		return
	}
	for _, problem := range problemsOf(vocabulary.Check(state), state) {
		key, _, _ := strings.Cut(problem.Key, ":")
		v, _ := state.Args.Get(key)
		given := state.Args.Origin(key).File != ""
		taken := slices.ContainsFunc(signature.Args, func(a schema.Arg) bool { return a.Name == key })
		if signature.Name == "" || given && (!taken || v != nil && (exact || strings.Contains(problem.Message, "support"))) {
			report(remarkOn(state, problem, signature.Name != ""))
		}
	}
}

// problemsOf gives the problems in err without the state's id, which the line makes plain.
func problemsOf(err error, state *sls.State) schema.Problems {
	problems, ok := errors.AsType[schema.Problems](err)
	if !ok && err != nil {
		problems = schema.Problems{{At: state.At, Message: err.Error()}}
	}
	for i, problem := range problems {
		problems[i].Key = strings.TrimLeft(strings.TrimPrefix(problem.Key, state.ID), ": ")
	}
	return problems
}

func remarkOn(state *sls.State, problem schema.Problem, exists bool) remark {
	r := remark{placeOf(problem.At), schema.Problem{Key: problem.Key, Message: problem.Message}.Error()}
	if exists {
		r.message = state.Module + "." + state.Function + ": " + r.message
	}
	return r
}
