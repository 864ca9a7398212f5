package file

import (
	"context"
	"errors"
	"strings"

	"github.com/hakube/hakube/pkg/internal/pyregexp"
	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type replaceArgs struct {
	editArgs
	substitution
}

// substitution holds what the state and the function file.replace share.
type substitution struct {
	Pattern       string      `arg:"pattern,required" doc:"A regular expression, as in Python."`
	Replacement   string      `arg:"repl,required" doc:"The replacement; \\1 and \\g<name> stand for groups."`
	Count         uint        `arg:"count" doc:"Replace no more than this many matches; 0 is all."`
	Flags         []string    `arg:"flags" default:"MULTILINE" doc:"Python's flags, such as IGNORECASE and DOTALL."`
	Append        bool        `arg:"append_if_not_found" doc:"Without a match, add a line at the end."`
	Prepend       bool        `arg:"prepend_if_not_found" doc:"Without a match, add a line at the start."`
	NotFound      *string     `arg:"not_found_content" doc:"That line; by default repl."`
	IgnoreMissing bool        `arg:"ignore_if_missing" doc:"Succeed if the file does not exist."`
	Backup        suffix      `arg:"backup" default:".bak" doc:"The ending of a copy of the old file, or false."`
	Literal       bool        `arg:"backslash_literal" doc:"A backslash in repl stands for itself."`
	BufSize       value.Value `arg:"bufsize" doc:"Whatever its value, the whole file is searched."`

	replacement *pyregexp.Replacement
}

// Validate compiles the pattern and the replacement.
func (a *substitution) Validate() error {
	if a.Append && a.Prepend {
		return errors.New("give only one of append_if_not_found and prepend_if_not_found")
	}
	re, err := compileWith(a.Pattern, a.Flags)
	if err != nil {
		return err
	}
	template := a.Replacement
	if a.Literal {
		template = strings.ReplaceAll(template, `\`, `\\`)
	}
	if a.replacement, err = re.Replacement(template); err != nil {
		return schema.Problems{{Key: "repl", Message: err.Error()}}
	}
	return nil
}

func replace(_ context.Context, env *state.Env, a *replaceArgs) (*state.Plan, error) {
	if info, err := lstat(a.Name); err == nil && info == nil && a.IgnoreMissing {
		return state.Unchanged("File %s is not present", a.Name), nil
	}
	return hostfile.Edit(env, a.file(a.Backup), false, func(text string) (string, error) {
		edited, count, err := a.replacement.Replace(text, int(a.Count))
		if err == nil && count == 0 {
			return a.addLine(text), nil
		}
		return edited, err
	})
}

func (a *substitution) addLine(text string) string {
	line := terminated(a.Replacement)
	if a.NotFound != nil {
		line = terminated(*a.NotFound)
	}
	switch {
	case strings.Contains("\n"+terminated(text), "\n"+line):
		return text
	case a.Append:
		return terminated(text) + line
	case a.Prepend:
		return line + text
	}
	return text
}
