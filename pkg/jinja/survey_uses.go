package jinja

import (
	"path"
	"reflect"
	"strings"

	"github.com/hakube/hakube/pkg/jinja/internal/syntax"
	"github.com/hakube/hakube/pkg/value"
)

// eachNode visits the nodes in v, parents first, and those beneath a node only if visit returns true.
func eachNode(v any, visit func(node any) bool) { eachNodeIn(reflect.ValueOf(v), visit) }

func eachNodeIn(v reflect.Value, visit func(node any) bool) {
	switch v.Kind() {
	case reflect.Pointer:
		if !v.IsNil() && visit(v.Interface()) {
			eachNodeIn(v.Elem(), visit)
		}
	case reflect.Interface:
		eachNodeIn(v.Elem(), visit)
	case reflect.Slice:
		for i := range v.Len() {
			eachNodeIn(v.Index(i), visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			eachNodeIn(v.Field(i), visit)
		}
	default:
	}
}

// visit notes what a node tells, and whether its parts remain to be visited.
func (o *Outline) visit(node any) bool {
	o.noteBindings(node)
	o.noteFiles(node)
	return !o.noteUses(node)
}

func (o *Outline) noteBindings(node any) {
	bind := func(target syntax.Expr) {
		eachNode(target, func(part any) bool {
			if name, ok := part.(*syntax.Name); ok {
				o.Bound[name.Name] = true
			}
			return true
		})
	}
	switch n := node.(type) {
	case *syntax.Set:
		bind(n.Target)
	case *syntax.Capture:
		bind(n.Target)
	case *syntax.For:
		bind(n.Target)
	case *syntax.Load:
		o.Bound[n.As] = true
	case *syntax.Block:
		o.Bound[n.Name] = true
	case *syntax.Macro:
		o.Bound[n.Name] = true
		for _, param := range n.Params {
			o.Bound[param.Name] = true
		}
	case *syntax.Import:
		o.Bound[n.As] = true
		for _, name := range n.Names {
			o.Bound[name.As] = true
		}
	}
}

func (o *Outline) noteFiles(node any) {
	note := func(file syntax.Expr, optional bool, format string) {
		names := []syntax.Expr{file}
		if list, ok := file.(*syntax.List); ok {
			names, optional = list.Items, optional || len(list.Items) > 1
		}
		for _, e := range names {
			name := pattern(e)
			if strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") {
				name = path.Join(path.Dir(o.name), name)
			}
			o.Uses = append(o.Uses, Use{Kind: FileUse, Line: e.Line(), Name: path.Clean(strings.TrimLeft(name, "/")), Optional: optional, Format: format})
		}
	}
	switch n := node.(type) {
	case *syntax.Import:
		note(n.File, false, n.Format)
	case *syntax.Include:
		note(n.File, n.IgnoreMissing, "")
	case *syntax.Extends:
		note(n.File, false, "")
	}
}

// pattern spells the text that e gives, with a "*" for each part that is computed.
func pattern(e syntax.Expr) string {
	switch e := e.(type) {
	case *syntax.Const:
		return value.Str(e.Value)
	case *syntax.Binary:
		if e.Op == "~" || e.Op == "+" {
			return strings.ReplaceAll(pattern(e.Left)+pattern(e.Right), "**", "*")
		}
	}
	return "*"
}
