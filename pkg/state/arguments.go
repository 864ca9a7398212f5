package state

import (
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// gatherVariables gives an empty context or defaults the unknown arguments beside it. YAML reads a mapping that way
// if it is indented by two spaces and not four, and in Salt the template gets those variables all the same.
func gatherVariables(args *value.Dict, definition Definition) {
	for _, holder := range []string{"context", "defaults"} {
		if v, given := args.Get(holder); !given || v != nil || !definition.takes(holder) {
			continue
		}
		variables := value.NewDict()
		for _, key := range args.Keys() {
			if v, _ := args.Get(key); !definition.takes(value.Str(key)) {
				variables.SetAt(key, v, args.Origin(key))
				args.Delete(key)
			}
		}
		args.SetAt(holder, variables, args.Origin(holder))
	}
}

// findSlots refuses the arguments that Salt would replace with a function's result, lest they be taken for text.
func findSlots(args *value.Dict) error {
	var problems schema.Problems
	for key, v := range args.All() {
		if holdsSlot(v, 2) {
			problems = append(problems, schema.Problem{
				At: args.Origin(key), Key: value.Str(key), Message: "__slot__ is not supported; call the function from Jinja or from a template",
			})
		}
	}
	return problems.Err()
}

func holdsSlot(v value.Value, depth int) bool {
	switch v := v.(type) {
	case string:
		return strings.HasPrefix(v, "__slot__:")
	case *value.List:
		return depth > 0 && slices.ContainsFunc(v.Items, func(item value.Value) bool { return holdsSlot(item, depth-1) })
	case *value.Dict:
		for _, item := range v.All() {
			if depth > 0 && holdsSlot(item, depth-1) {
				return true
			}
		}
	}
	return false
}
