package orchestrate

import (
	"slices"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Vocabulary describes the steps of an engine that has the further types given, and
// checks one as that would before a run. It needs no master.
func Vocabulary(further []StepType) (signatures []schema.Signature, check func(*sls.State) error) {
	e := &Engine{types: map[string]StepType{}}
	for _, t := range slices.Concat(saltSteps(), testSteps(), further) {
		e.types[t.signature.Name], signatures = t, append(signatures, t.signature)
	}
	return signatures, func(state *sls.State) error {
		s := &Step{run: &run{engine: e}, record: &hakubev1.Step{Function: state.Module + "." + state.Function}}
		alone := *state
		// What the others require may lie in another file, so only the kinds are checked.
		alone.Requisites = slices.DeleteFunc(slices.Clone(state.Requisites), func(r sls.Requisite) bool { return len(r.Targets) == 0 })
		return slices.Concat(s.decode(state), s.link(&alone, nil)).Err()
	}
}
