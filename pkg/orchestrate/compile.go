package orchestrate

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/internal/view"
	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// flow is the arguments that every step takes.
type flow struct {
	Parallel bool `arg:"parallel"`
	Failhard bool `arg:"failhard"`
}

type requisite struct {
	kind  string
	steps []*Step
}

// newRun compiles the orchestration. Every step's type, arguments and
// requisites are checked here, before any runs.
func (e *Engine) newRun(record *hakubev1.Run, input *hakubev1.RunInput, files *view.Files) (*run, error) {
	renderer, err := files.Renderer()
	if err != nil {
		return nil, err
	}
	r := &run{
		engine: e, id: record.GetId(), test: record.GetTest(), files: files, renderer: renderer, record: record, input: input,
		redactor: pillar.NewRedactor(renderer.Pillar), changed: make(chan struct{}), done: make(chan struct{}),
	}
	renderer.Test = r.test
	if err = r.compile(); err == nil {
		return r, nil
	}
	if check := e.options.CheckPillar; check != nil {
		err = errors.Join(check(renderer.Pillar), err)
	}
	return nil, errors.New(r.redactor.Text(err.Error()))
}

func (r *run) compile() error {
	name, err := locate(r.renderer.Tree, r.record.GetName())
	if err != nil {
		return err
	}
	renderer := *r.renderer
	renderer.Call = r.answer
	states, err := renderer.Compile([]string{name})
	if err != nil {
		return err
	}
	var problems schema.Problems
	steps := map[*sls.State]*Step{}
	var lastInSequence *Step
	for i, state := range sls.RunOrder(states) {
		s := &Step{run: r, index: uint32(i), at: state.At, after: lastInSequence, jobs: map[string]*hakubev1.StepJob{}, done: make(chan struct{})}
		s.record = &hakubev1.Step{
			Index: uint32(i), Id: r.redactor.Text(state.ID), Function: state.Module + "." + state.Function, Status: pending,
		}
		problems = slices.Concat(problems, s.decode(state), s.link(state, steps))
		s.record.After = s.awaited()
		if steps[state], r.steps = s, append(r.steps, s); !s.flow.Parallel {
			lastInSequence = s
		}
	}
	return problems.Err()
}

// locate gives the SLS name of an orchestration: under orch/, else as typed.
func locate(tree fs.FS, name string) (string, error) {
	for _, candidate := range []string{"orch." + name, name} {
		base := strings.ReplaceAll(candidate, ".", "/")
		for _, path := range []string{base + ".sls", base + "/init.sls"} {
			if _, err := fs.Stat(tree, path); err == nil {
				return candidate, nil
			}
		}
	}
	known, err := fs.Glob(tree, "orch/*.sls")
	for i, path := range known {
		known[i] = strings.TrimSuffix(strings.TrimPrefix(path, "orch/"), ".sls")
	}
	return "", errors.Join(err, fmt.Errorf("there is no orchestration %q; orch/ in the file roots has: %s", name, strings.Join(known, ", ")))
}

func (s *Step) decode(state *sls.State) schema.Problems {
	types := s.run.engine.types
	name := s.record.GetFunction()
	var ok bool
	if s.kind, ok = types[name]; !ok {
		if slices.Contains(unsupportedSteps, name) {
			return schema.Problems{{At: state.At, Key: state.ID, Message: "the step type " + name + " is not supported"}}
		}
		hint := schema.Hint(name, slices.Sorted(maps.Keys(types)))
		return schema.Problems{{At: state.At, Key: state.ID, Message: "there is no step type " + name + hint}}
	}
	own, common := state.Args.Clone(), value.NewDict()
	for _, key := range []string{"parallel", "failhard"} {
		if v, ok := own.Get(key); ok {
			common.SetAt(key, v, own.Origin(key))
			own.Delete(key)
		}
	}
	if !s.kind.takes("name") {
		own.Delete("name")
	}
	var unsupported schema.Problems
	for _, key := range unsupportedArgs {
		if _, given := own.Get(key); given && !s.kind.takes(key) {
			unsupported = append(unsupported, schema.Problem{At: own.Origin(key), Key: key, Message: "is not supported by " + name})
			own.Delete(key)
		}
	}
	s.args = s.kind.newArgs()
	return slices.Concat(placed(unsupported.Err(), state), placed(schema.Decode(common, &s.flow), state), placed(schema.Decode(own, s.args), state))
}

// placed turns an error about a step's arguments into problems that name the step.
func placed(err error, state *sls.State) (problems schema.Problems) {
	if err != nil && !errors.As(err, &problems) {
		problems = schema.Problems{{Message: err.Error()}}
	}
	for i := range problems {
		if problems[i].At.File == "" {
			problems[i].At = state.At
		}
		problems[i].Key = strings.TrimSuffix(state.ID+": "+problems[i].Key, ": ")
	}
	return problems
}

func (s *Step) link(state *sls.State, earlier map[*sls.State]*Step) (problems schema.Problems) {
	for _, typed := range state.Requisites {
		problem := schema.Problem{At: typed.At, Key: state.ID}
		switch {
		case !slices.Contains([]string{"require", "watch", "onchanges", "onchanges_any", "onfail", "onfail_any"}, typed.Kind):
			problem.Message = "a step cannot have the requisite " + typed.Kind
		case len(typed.Targets) == 0:
			problem.Message = fmt.Sprintf("%s: no step matches %s", typed.Kind, typed.Ref)
		default:
			linked := requisite{kind: strings.TrimSuffix(typed.Kind, "_any")}
			for _, target := range typed.Targets {
				linked.steps = append(linked.steps, earlier[target])
			}
			s.requisites = append(s.requisites, linked)
			continue
		}
		problems = append(problems, problem)
	}
	return problems
}

// answer serves salt['mine.get'] while the orchestration renders, and keeps
// what it said so that the run renders alike when it is reloaded.
func (r *run) answer(function string, args []value.Value, kwargs *value.Dict) (value.Value, error) {
	if function != "mine.get" {
		return nil, fmt.Errorf("%s: %w on the master", function, sls.ErrNoFunction)
	}
	var call struct {
		Target   string `arg:"tgt,required"`
		Function string `arg:"fun,required"`
		Type     string `arg:"tgt_type"`
	}
	if err := schema.DecodeCall(args, kwargs, &call); err != nil {
		return nil, err
	}
	key := fmt.Sprintf("%s %q", function, call)
	if r.input.GetAnswers()[key] == nil {
		found, err := r.engine.options.Library.Now().Mine(call.Target, call.Type, call.Function)
		if err != nil {
			return nil, err
		}
		if r.input.Answers == nil {
			r.input.Answers = map[string][]byte{}
		}
		if r.input.Answers[key], err = value.ToJSON(found); err != nil {
			return nil, err
		}
	}
	return value.FromJSON(r.input.GetAnswers()[key])
}
