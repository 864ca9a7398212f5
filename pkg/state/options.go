package state

import (
	"errors"
	"sync"
	"time"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// options are the arguments that every state accepts. A state function that declares one of these names keeps it.
type options struct {
	Onlyif   []condition `arg:"onlyif"`
	Unless   []condition `arg:"unless"`
	Creates  []string    `arg:"creates"`
	CheckCmd []string    `arg:"check_cmd"`
	Retry    retry       `arg:"retry"`
	Failhard bool        `arg:"failhard"`
	Parallel bool        `arg:"parallel"`
	Surroundings
	// NotForGuards names arguments of a cmd state that its guards do not share.
	NotForGuards []string `arg:"cmd_opts_exclude"`
	ReloadGrains bool     `arg:"reload_grains"`
	// ReloadModules holds in any case: modules look for their programs each time.
	ReloadModules bool `arg:"reload_modules"`
	// Aggregate only allows states to be merged, which changes no outcome.
	Aggregate    bool        `arg:"aggregate"`
	Saltenv      string      `arg:"saltenv" default:"base"`
	ReloadPillar bool        `arg:"reload_pillar"`
	FireEvent    value.Value `arg:"fire_event"`
}

// Validate refuses what cannot be honoured.
func (o *options) Validate() error {
	var problems schema.Problems
	if o.Saltenv != "base" {
		problems = append(problems, schema.Problem{Key: "saltenv", Message: onlyBase})
	}
	if o.ReloadPillar {
		problems = append(problems, schema.Problem{Key: "reload_pillar", Message: "is not supported: a run keeps its pillar; use two runs"})
	}
	if value.Truthy(o.FireEvent) {
		problems = append(problems, schema.Problem{Key: "fire_event", Message: "is not supported: states send no events; read the job's result"})
	}
	if o.Parallel && o.ReloadGrains {
		problems = append(problems, schema.Problem{Key: "reload_grains", Message: "cannot be used with parallel"})
	}
	return problems.Err()
}

var optionNames = sync.OnceValue(func() []string {
	var all []string
	for _, arg := range schema.Describe("", "", new(options)).Args {
		all = append(all, arg.Name)
	}
	return all
})

// checkFunctions finds the guards that call an unknown function, or call one wrongly.
func (o *options) checkFunctions(r *Registry) error {
	var problems schema.Problems
	for _, conditions := range [][]condition{o.Onlyif, o.Unless} {
		for _, c := range conditions {
			if c.call == nil {
				continue
			}
			if err := r.checkCall(c.call.Function, c.call.Args, c.call.Kwargs); err != nil {
				problems = append(problems, schema.Problem{At: c.at, Message: err.Error()})
			}
		}
	}
	return problems.Err()
}

// retry is zero for a state that is tried once.
type retry struct{ retryPolicy }

type retryPolicy struct {
	Attempts int           `arg:"attempts" default:"2"`
	Until    bool          `arg:"until" default:"true"`
	Interval time.Duration `arg:"interval" default:"30s"`
	Splay    time.Duration `arg:"splay"`
}

// UnmarshalValue reads a mapping, or true for the defaults.
func (r *retry) UnmarshalValue(v value.Value, _ value.Origin) error {
	switch v := v.(type) {
	case bool:
		if !v {
			return nil
		}
		return schema.Decode(value.NewDict(), &r.retryPolicy)
	case *value.Dict:
		if err := schema.Decode(v, &r.retryPolicy); err != nil {
			return err
		}
		if r.Attempts < 1 {
			return errors.New("attempts must be at least 1")
		}
		return nil
	}
	return errors.New("want true, or a mapping of attempts, until, interval and splay")
}
