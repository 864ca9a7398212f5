package jinja

import (
	"fmt"
	"maps"
	"strings"

	"github.com/hakube/hakube/pkg/jinja/internal/syntax"
)

const (
	// Unknown and a number stand in a sketch for what a template computes.
	Unknown = "hk0unknown"
	// maxBranches bounds the work on one file.
	maxBranches = 1000
)

// BodyKind tells what a Branch is part of.
type BodyKind int

// The kinds of body: the file's own, one that load_yaml reads, and a macro's or any other that is captured.
const (
	FileBody BodyKind = iota
	YAMLBody
	CapturedBody
)

// Branch is one way through a body of a template.
type Branch struct {
	Kind BodyKind

	name string
	body []syntax.Stmt
	// forced holds the conditions, as spelt, that lead to the branch.
	forced map[string]bool
	// spelt has each condition of the template.
	spelt map[*syntax.If]condition
}

type condition struct {
	text     string
	positive bool
}

// Branches gives ways through the template that between them take every branch.
// complete is false if there are too many.
func (o *Outline) Branches() (branches []Branch, complete bool) {
	seen, spelt := map[string]bool{}, map[*syntax.If]condition{}
	eachNode(o.body, func(node any) bool {
		if choice, ok := node.(*syntax.If); ok {
			text, positive := spell(choice.Cond)
			spelt[choice] = condition{text, positive}
		}
		return true
	})
	var explore func(from Branch, part []syntax.Stmt)
	enter := func(b Branch, part []syntax.Stmt) {
		if len(b.body) == 0 || len(branches) > maxBranches {
			return
		}
		if key := fmt.Sprintf("%p %v", b.body, b.forced); !seen[key] && printsAnything(part) {
			seen[key], branches = true, append(branches, b)
		}
		explore(b, part)
	}
	explore = func(from Branch, part []syntax.Stmt) {
		fork := func(condition string, holds bool, part []syntax.Stmt) {
			b := from
			b.forced = map[string]bool{}
			maps.Copy(b.forced, from.forced)
			b.forced[condition] = holds
			enter(b, part)
		}
		start := func(kind BodyKind, body []syntax.Stmt) {
			enter(Branch{Kind: kind, name: o.name, body: body, spelt: spelt}, body)
		}
		for _, stmt := range part {
			switch s := stmt.(type) {
			case *syntax.If:
				fork(spelt[s].text, spelt[s].positive, s.Then)
				fork(spelt[s].text, !spelt[s].positive, s.Else)
			case *syntax.For:
				explore(from, s.Body)
				fork(emptyLoop(s), true, s.Else)
			case *syntax.With:
				explore(from, s.Body)
			case *syntax.Block:
				explore(from, s.Body)
			case *syntax.Macro:
				start(CapturedBody, s.Body)
			case *syntax.CallBlock:
				start(CapturedBody, s.Caller.Body)
			case *syntax.Capture:
				start(CapturedBody, s.Body)
			case *syntax.Load:
				if s.Format == "yaml" {
					start(YAMLBody, s.Body)
				}
			}
		}
	}
	enter(Branch{Kind: FileBody, name: o.name, body: o.body, spelt: spelt}, o.body)
	return branches, len(branches) <= maxBranches
}

func printsAnything(part []syntax.Stmt) (found bool) {
	eachNode(part, func(node any) bool {
		switch n := node.(type) {
		case *syntax.Text:
			found = found || strings.TrimSpace(n.Text) != ""
		case *syntax.Print:
			found = true
		}
		return !found
	})
	return found
}

// spell gives text that is the same for a condition wherever it is typed, and whether "not" leaves it as it is.
func spell(condition syntax.Expr) (text string, positive bool) {
	if not, ok := condition.(*syntax.Unary); ok && not.Op == "not" {
		text, positive = spell(not.Of)
		return text, !positive
	}
	var parts []any
	eachNode(condition, func(node any) bool {
		switch n := node.(type) {
		case *syntax.Name:
			parts = append(parts, n.Name)
		case *syntax.Const:
			parts = append(parts, n.Value)
		case *syntax.Attr:
			parts = append(parts, n.Name)
		case *syntax.Filter:
			parts = append(parts, n.Name)
		case *syntax.Test:
			parts = append(parts, n.Name)
		case *syntax.Binary:
			parts = append(parts, n.Op)
		case *syntax.Unary:
			parts = append(parts, n.Op)
		case *syntax.Compare:
			parts = append(parts, n.Ops)
		}
		return true
	})
	return fmt.Sprintln(parts...), true
}

func emptyLoop(loop *syntax.For) string { return fmt.Sprintf("empty %p", loop) }
