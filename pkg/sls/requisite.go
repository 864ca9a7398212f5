package sls

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

// orderingKinds are the requisites that pull states forward, in the order in
// which Salt does so.
var orderingKinds = []string{
	"require", "require_any", "watch", "watch_any", "prereq",
	"onfail", "onfail_any", "onfail_all", "onchanges", "onchanges_any",
}

func isRequisite(key string) bool {
	switch strings.TrimSuffix(key, "_in") {
	case "require", "watch", "prereq", "onfail", "onchanges", "listen", "use":
		return true
	}
	return slices.Contains(orderingKinds, key)
}

// reference is one item of a requisite.
type reference struct {
	selector
	kind     string
	reversed bool // an "_in" form
	at       value.Origin
}

// selector picks states. Its scope is a module, "id", "sls", or "" for an id
// that was typed alone.
type selector struct{ scope, pattern string }

func (s selector) String() string {
	if s.scope == "" {
		return s.pattern
	}
	return s.scope + ": " + s.pattern
}

func (c *compiler) references(key string, items value.Value, at value.Origin) []reference {
	kind, reversed := strings.CutSuffix(key, "_in")
	// A loop in a template may leave a requisite empty. Only an empty condition is in doubt: never, or always?
	if items == nil && (reversed || slices.Contains([]string{"require", "watch", "listen", "use"}, kind)) {
		return nil
	}
	_, isList := items.(*value.List)
	if _, isDict := items.(*value.Dict); !isList && (!isDict || !reversed) {
		c.report(at, `%s must be a list of items such as "- file: /etc/hosts", not %s`, key, value.Kind(items))
		return nil
	}
	var found []reference
	for item, at := range itemsOf(items, at) {
		scope, content, inner, scoped := onlyEntry(item)
		if scoped {
			item, at = content, orElse(inner, at)
		}
		pattern, ok := value.AsTyped(item, at)
		if module, _, dotted := strings.Cut(scope, "."); dotted {
			c.report(at, `%s names a module without its function: write "- %.40s: ID"`, key, module)
		} else if !ok {
			c.report(at, `each item of %s must be "- MODULE: ID", "- sls: NAME" or "- ID"`, key)
		} else {
			found = append(found, reference{selector{scope, pattern}, kind, reversed, value.Origin{File: at.File, Line: at.Line}})
		}
	}
	return found
}

// link turns references into requisites. A state's own come before those that
// others give it.
func (c *compiler) link(chunks []*chunk) {
	states := newIndex(chunks, c.filesByName)
	givers := slices.SortedFunc(slices.Values(chunks), func(a, b *chunk) int {
		return cmp.Or(cmp.Compare(a.fileRank, b.fileRank), cmp.Compare(a.position, b.position))
	})
	var uses []use
	for _, reversed := range []bool{false, true} {
		for _, from := range givers {
			for _, ref := range from.references {
				switch {
				case ref.reversed != reversed || from.excluded:
				case ref.kind == "use":
					uses = append(uses, c.uses(from.State, ref, states.find(ref.selector))...)
				case reversed:
					c.linkReversed(from.State, ref, states.find(ref.selector))
				default:
					linkForward(from.State, ref, states.find(ref.selector))
				}
			}
		}
	}
	inheritArguments(uses)
	requirePrereqs(chunks)
}

func linkForward(from *State, ref reference, found match) {
	// Waiting for an empty SLS is no wait. A condition on one can never hold, so
	// it stays, unmatched, rather than let its state run unconditionally.
	if found.emptySLS && slices.Contains([]string{"require", "watch", "listen"}, ref.kind) {
		return
	}
	from.Requisites = append(from.Requisites, Requisite{Kind: ref.kind, Ref: ref.String(), At: ref.at, Targets: found.states})
}

func (c *compiler) linkReversed(from *State, ref reference, found match) {
	if !found.known && !c.isElsewhereInTree(ref.selector) {
		c.report(ref.at, "%s_in matches no state: %.80q", ref.kind, ref.String())
	}
	// As in Salt, it does not reach into what an SLS includes, which may be the very file that gives it.
	if found.included {
		return
	}
	given := Requisite{Kind: ref.kind, Ref: from.Module + ": " + from.ID, At: ref.at, Targets: []*State{from}}
	// As in Salt, the state that has the id hides those that only have the name.
	hasID := func(s *State) bool { return s.ID == ref.pattern }
	onlyByID := ref.scope != "sls" && slices.ContainsFunc(found.states, hasID)
	for _, target := range found.states {
		if !onlyByID || hasID(target) {
			target.Requisites = append(target.Requisites, given)
		}
	}
}

// isElsewhereInTree tells an SLS that is merely not part of this run from a mistyped name.
func (c *compiler) isElsewhereInTree(s selector) bool {
	if s.scope != "sls" {
		return false
	}
	_, err := c.renderer.Find(s.pattern)
	return err == nil
}

// requirePrereqs makes the target of each prereq wait for the state that has it.
func requirePrereqs(chunks []*chunk) {
	for _, from := range chunks {
		for _, requisite := range from.Requisites {
			if requisite.Kind != "prereq" {
				continue
			}
			for _, target := range requisite.Targets {
				target.Requisites = append(target.Requisites, Requisite{
					Kind: "require", Ref: from.Module + ": " + from.ID, At: requisite.At,
					Targets: []*State{from.State}, fromPrereq: true,
				})
			}
		}
	}
}

// use gives heir the arguments of another state as defaults.
type use struct {
	heir     *State
	defaults *value.Dict
}

func (c *compiler) uses(from *State, ref reference, found match) []use {
	if !found.known {
		c.report(ref.at, "use matches no state: %.80q", ref.String())
	}
	var uses []use
	for _, other := range found.states {
		if ref.reversed {
			uses = append(uses, use{other, from.Args.Clone()})
		} else {
			uses = append(uses, use{from, other.Args.Clone()})
		}
	}
	return uses
}

func inheritArguments(uses []use) {
	for _, u := range uses {
		for key, v := range u.defaults.All() {
			if _, has := u.heir.Args.Get(key); !has {
				u.heir.Args.SetAt(key, v, u.defaults.Origin(key))
			}
		}
	}
}
