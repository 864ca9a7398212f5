package file

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/internal/pyregexp"
	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
)

type uncommentArgs struct {
	editArgs
	Regex  string `arg:"regex,required" doc:"What the line starts with when it is not a comment."`
	Mark   string `arg:"char" default:"#" doc:"The comment mark."`
	Backup suffix `arg:"backup" default:".bak" doc:"The ending of a copy of the old file, or false."`

	start *pyregexp.Regexp
}

type commentArgs struct {
	uncommentArgs
	IgnoreMissing bool `arg:"ignore_missing" doc:"Succeed if no line matches."`
}

var leadingFlags = regexp.MustCompile(`^\(\?[a-zA-Z]+\)`)

// Validate compiles the expression.
func (a *uncommentArgs) Validate() (err error) {
	if strings.TrimSpace(a.Mark) == "" || strings.Contains(a.Mark, "\n") {
		return schema.Problems{{Key: "char", Message: "must be a comment mark"}}
	}
	flags := leadingFlags.FindString(a.Regex)
	body := strings.TrimLeft(a.Regex[len(flags):], "^")
	if _, err = pyregexp.Compile(flags+body, 0); err == nil {
		a.start, err = pyregexp.Compile(flags+"^(?:"+body+")", 0)
	}
	if err != nil {
		return schema.Problems{{Key: "regex", Message: err.Error()}}
	}
	return nil
}

// classify returns the lines that match as they are, and the comments that would without their marks.
func (a *uncommentArgs) classify(lines []string) (active, commented []int, err error) {
	for i, line := range lines {
		line = strings.TrimRight(line, "\r\n")
		if !strings.HasPrefix(strings.TrimLeft(line, " \t"), a.Mark) {
			if found, err := a.start.Contains(line); err != nil {
				return nil, nil, err
			} else if found {
				active = append(active, i)
			}
			continue
		}
		bare := a.unmarked(strings.TrimLeft(line, " \t"))
		for _, form := range []string{bare, strings.TrimLeft(bare, " \t")} {
			if found, err := a.start.Contains(form); err != nil {
				return nil, nil, err
			} else if found {
				commented = append(commented, i)
				break
			}
		}
	}
	return active, commented, nil
}

// unmarked keeps the spacing on either side of the mark.
func (a *uncommentArgs) unmarked(line string) string {
	indent, rest, _ := strings.Cut(line, a.Mark)
	return indent + rest
}

var errNoLine = errors.New("no line starts with a match of regex, with or without the comment mark")

func comment(_ context.Context, env *state.Env, a *commentArgs) (*state.Plan, error) {
	return hostfile.Edit(env, a.file(a.Backup), false, func(text string) (string, error) {
		lines := linesOf(text)
		active, commented, err := a.classify(lines)
		if err == nil && len(active)+len(commented) == 0 && !a.IgnoreMissing {
			err = errNoLine
		}
		for _, i := range active {
			lines[i] = a.Mark + lines[i]
		}
		return strings.Join(lines, ""), err
	})
}

func uncomment(_ context.Context, env *state.Env, a *uncommentArgs) (*state.Plan, error) {
	return hostfile.Edit(env, a.file(a.Backup), false, func(text string) (string, error) {
		lines := linesOf(text)
		_, commented, err := a.classify(lines)
		if err != nil {
			return "", err
		}
		// An indented comment is mostly an example, and Salt leaves it alone.
		commented = slices.DeleteFunc(commented, func(i int) bool { return !strings.HasPrefix(lines[i], a.Mark) })
		for _, i := range commented {
			lines[i] = a.unmarked(lines[i])
		}
		if len(commented) > 0 {
			return strings.Join(lines, ""), nil
		}
		// A line that was uncommented keeps the spaces that followed its mark.
		for _, line := range slices.Clone(lines) {
			lines = append(lines, strings.TrimLeft(line, " \t"))
		}
		active, _, err := a.classify(lines)
		if err == nil && len(active) == 0 {
			err = errNoLine
		}
		return text, err
	})
}
