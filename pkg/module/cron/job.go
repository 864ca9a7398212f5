package cron

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type jobArgs struct {
	Name string `arg:"name,required" doc:"The command. cron reads a % that has no backslash before it as a line break."`
	userArgs
	scheduleArgs
	Comment    *string    `arg:"comment" doc:"A comment above it; left alone if unset."`
	Commented  bool       `arg:"commented" doc:"Keep it in the crontab, but turned off."`
	Identifier identifier `arg:"identifier" doc:"What the job is known by when its command changes; by default the command."`
}

type identifier string

// UnmarshalValue takes false for the default.
func (i *identifier) UnmarshalValue(v value.Value, at value.Origin) error {
	text, ok := value.AsTyped(v, at)
	if !ok {
		return errors.New("must be a string, not " + value.Kind(v))
	}
	if v != false {
		*i = identifier(strings.TrimSpace(text))
	}
	return nil
}

func (a *jobArgs) command() string    { return strings.TrimSpace(a.Name) }
func (a *jobArgs) identifier() string { return cmp.Or(string(a.Identifier), a.command()) }

// Validate keeps the job on one line, and its comment from being read as anything else.
func (a *jobArgs) Validate() error {
	switch {
	case a.command() == "" || strings.ContainsAny(a.command()+a.identifier(), "\x00\r\n"):
		return errors.New("name and identifier must each be one line")
	case a.Comment != nil && (strings.Contains(*a.Comment, identifierMark) || strings.Contains(*a.Comment, "\x00")):
		return fmt.Errorf("comment must not hold %q", identifierMark)
	}
	return a.check()
}

// matches also adopts a job that has this command and no identifier.
func (a *jobArgs) matches(e entry) bool {
	return e.job != nil && (e.job.identifier == a.identifier() || e.job.identifier == "" && e.job.command == a.command())
}

func (m machine) present(ctx context.Context, _ *state.Env, args *jobArgs) (*state.Plan, error) {
	return m.edit(ctx, args.User, args.command(), func(t *table) (string, bool) {
		i := slices.IndexFunc(t.entries, func(e entry) bool { return e.job != nil && e.job.identifier == args.identifier() })
		if i < 0 {
			i = slices.IndexFunc(t.entries, args.matches)
		}
		var have job
		if i >= 0 {
			have = *t.entries[i].job
		}
		wanted := job{args.schedule(have.schedule), args.command(), args.identifier(), have.comment, args.Commented}
		if args.Comment != nil {
			wanted.comment, _ = readComments(strings.Split(*args.Comment, "\n"))
		}
		switch {
		case i < 0:
			t.entries = append(t.entries, wanted.entry())
			return "add it to " + args.User + "'s crontab", true
		case wanted != have:
			t.entries[i] = wanted.entry()
			return "update it in " + args.User + "'s crontab", true
		}
		return "it is already present", false
	})
}

func (m machine) absent(ctx context.Context, _ *state.Env, args *jobArgs) (*state.Plan, error) {
	return m.remove(ctx, args.User, args.command(), func(e entry) bool {
		return args.matches(e) && (args.Special == "" || args.Special == e.job.schedule)
	})
}

type variableArgs struct {
	Name  string `arg:"name,required" doc:"The variable."`
	Value string `arg:"value" doc:"Its value, as cron is to read it."`
	userArgs
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// Validate keeps the setting on one line.
func (a *variableArgs) Validate() error {
	if !variableName.MatchString(a.Name) || strings.ContainsAny(strings.TrimSpace(a.Value), "\x00\r\n") {
		return errors.New("name must be of letters, digits and _, and value one line")
	}
	return nil
}

func (a *variableArgs) matches(e entry) bool { return e.variable == a.Name }

// envPresent puts a new variable before the first job, since it applies only to those below it.
func (m machine) envPresent(ctx context.Context, _ *state.Env, args *variableArgs) (*state.Plan, error) {
	setting := cmp.Or(strings.TrimSpace(args.Value), `""`)
	wanted := entry{text: args.Name + "=" + setting, variable: args.Name, setting: setting}
	return m.edit(ctx, args.User, args.Name, func(t *table) (string, bool) {
		at := slices.IndexFunc(t.entries, args.matches)
		if at >= 0 && !slices.ContainsFunc(t.entries, func(e entry) bool { return args.matches(e) && e.setting != setting }) {
			return "it is already present", false
		}
		if t.remove(args.matches); at < 0 {
			at = slices.IndexFunc(t.entries, func(e entry) bool { return e.job != nil })
		}
		if at < 0 {
			at = len(t.entries)
		}
		t.entries = slices.Insert(t.entries, at, wanted)
		return "set it in " + args.User + "'s crontab", true
	})
}

func (m machine) envAbsent(ctx context.Context, _ *state.Env, args *variableArgs) (*state.Plan, error) {
	return m.remove(ctx, args.User, args.Name, args.matches)
}
