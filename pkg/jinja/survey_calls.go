package jinja

import (
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/jinja/internal/syntax"
	"github.com/hakube/hakube/pkg/value"
)

// noteUses notes what a node names, and tells whether it has dealt with its parts too.
func (o *Outline) noteUses(node any) (whole bool) {
	use := func(kind UseKind, at syntax.Expr, name string) {
		o.Uses = append(o.Uses, Use{Kind: kind, Line: at.Line(), Name: name})
	}
	switch n := node.(type) {
	case *syntax.Filter:
		use(FilterUse, n, n.Name)
		if kind, name := namedByArgument(n); name != nil {
			use(kind, n, pattern(name))
		}
	case *syntax.Test:
		if function, ok := saltFunction(n.Of); ok && strings.HasSuffix(n.Name, "defined") {
			use(ProbeUse, n, function)
			return true
		}
		use(TestUse, n, n.Name)
	case *syntax.Compare:
		if len(n.Operands) == 2 && isName(n.Operands[1], "salt") {
			use(ProbeUse, n, pattern(n.Operands[0]))
		}
	case *syntax.Call:
		o.noteCall(n)
		eachNode(n.Args, o.visit)
		return true
	case *syntax.Attr, *syntax.Index:
		e, _ := node.(syntax.Expr)
		if function, ok := saltFunction(e); ok {
			use(SaltUse, e, function)
			return true
		}
		if of, key := member(e); isName(of, "grains") {
			use(GrainUse, e, key)
		}
	}
	return false
}

func (o *Outline) noteCall(call *syntax.Call) {
	use, done := Use{Line: call.Func.Line()}, false
	first := "*"
	if len(call.Args) > 0 {
		first, _, _ = strings.Cut(pattern(call.Args[0].Value), ":")
	}
	of, key := member(call.Func)
	function, ofSalt := saltFunction(call.Func)
	switch name, _ := call.Func.(*syntax.Name); {
	case ofSalt:
		use.Kind, use.Name, use.Call, done = SaltUse, function, argumentsOf(call), true
		if function == "grains.get" || function == "grains.item" {
			o.Uses = append(o.Uses, Use{Kind: GrainUse, Line: use.Line, Name: first})
		} else if strings.HasPrefix(function, "grains.") || strings.HasPrefix(function, "match.grain") {
			o.Uses = append(o.Uses, Use{Kind: GrainUse, Line: use.Line, Name: "*"})
		}
	case isName(of, "grains") && key == "get":
		use.Kind, use.Name, done = GrainUse, first, true
	case name != nil:
		use.Kind, use.Name = CallUse, name.Name
	case of != nil && key != "*":
		use.Kind, use.Name = MethodUse, key
	}
	if use.Name != "" {
		o.Uses = append(o.Uses, use)
	}
	if !done {
		eachNode(call.Func, o.visit)
	}
}

func argumentsOf(call *syntax.Call) *Arguments {
	given := &Arguments{Kwargs: value.NewDict()}
	for _, arg := range call.Args {
		switch arg.Name {
		case "*", "**":
			return nil
		case "":
			given.Args = append(given.Args, nil)
		default:
			given.Kwargs.Set(arg.Name, nil)
		}
	}
	return given
}

// namedByArgument finds the filter or test that one such as map or selectattr applies.
func namedByArgument(f *syntax.Filter) (UseKind, syntax.Expr) {
	kind, position := TestUse, 0
	switch f.Name {
	case "map":
		kind = FilterUse
	case "selectattr", "rejectattr":
		position = 1
	case "select", "reject":
	default:
		return kind, nil
	}
	if len(f.Args) <= position || slices.ContainsFunc(f.Args[:position+1], func(a syntax.Arg) bool { return a.Name != "" }) {
		return kind, nil
	}
	return kind, f.Args[position].Value
}

// member takes of.key and of[key] apart. For anything else, of is nil.
func member(e syntax.Expr) (of syntax.Expr, key string) {
	switch e := e.(type) {
	case *syntax.Attr:
		return e.Of, e.Name
	case *syntax.Index:
		return e.Of, pattern(e.Key)
	}
	return nil, ""
}

// saltFunction reads salt['a.b'] and salt.a.b.
func saltFunction(e syntax.Expr) (string, bool) {
	of, key := member(e)
	if isName(of, "salt") {
		return key, strings.ContainsAny(key, ".*")
	}
	outer, module := member(of)
	return module + "." + key, isName(outer, "salt") && !strings.Contains(module, ".")
}

func isName(e syntax.Expr, name string) bool {
	variable, ok := e.(*syntax.Name)
	return ok && variable.Name == name
}
