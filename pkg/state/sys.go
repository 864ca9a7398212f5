package state

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

func sysModule() Module {
	functions, states := (*Registry).Signatures, (*Registry).StateSignatures
	return Module{Functions: []Function{
		catalogue("sys.doc", "Describe functions and their arguments.", functions, manual),
		catalogue("sys.state_doc", "Describe state functions and their arguments.", states, manual),
		catalogue("sys.list_functions", "List the functions.", functions, nameList),
		catalogue("sys.list_state_functions", "List the state functions.", states, nameList),
		catalogue("sys.list_modules", "List the modules that have functions.", functions, moduleList),
		catalogue("sys.list_state_modules", "List the modules that have state functions.", states, moduleList),
	}}
}

type catalogueArgs struct {
	Names []string `arg:"names,rest" doc:"Modules, functions or globs; by default all."`
}

func catalogue(
	name, doc string, source func(*Registry) []schema.Signature, show func([]schema.Signature) value.Value,
) Function {
	return Query(name, doc, func(_ context.Context, env *Env, a *catalogueArgs) (value.Value, error) {
		all := source(env.Registry)
		for _, pattern := range a.Names {
			if !slices.ContainsFunc(all, func(s schema.Signature) bool { return selects(pattern, s.Name) }) {
				return nil, refusal{fmt.Errorf("nothing is named %q%s", pattern, schema.Hint(pattern, names(all)))}
			}
		}
		return show(slices.DeleteFunc(all, func(s schema.Signature) bool {
			return len(a.Names) > 0 && !slices.ContainsFunc(a.Names, func(p string) bool { return selects(p, s.Name) })
		})), nil
	})
}

func selects(pattern, function string) bool {
	matched, _ := path.Match(pattern, function)
	return matched || strings.HasPrefix(function, pattern+".")
}

func nameList(signatures []schema.Signature) value.Value {
	return value.Strings(names(signatures))
}

func moduleList(signatures []schema.Signature) value.Value {
	modules := names(signatures)
	for i, name := range modules {
		modules[i], _, _ = strings.Cut(name, ".")
	}
	return value.Strings(slices.Compact(modules))
}

func manual(signatures []schema.Signature) value.Value {
	pages := value.NewDict()
	for _, signature := range signatures {
		lines := []string{signature.Doc}
		for _, arg := range signature.Args {
			if arg.Name == "" {
				continue
			}
			line := "  " + arg.Name + " (" + arg.Type
			if arg.Required {
				line += ", required"
			} else if arg.Default != "" {
				line += ", default " + arg.Default
			}
			line += ")"
			if arg.Doc != "" {
				line += ": " + arg.Doc
			}
			lines = append(lines, line)
		}
		pages.Set(signature.Name, strings.Join(lines, "\n"))
	}
	return pages
}
