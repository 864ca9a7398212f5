package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/internal/pyregexp"
	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
)

type lineArgs struct {
	editArgs
	Mode     string      `arg:"mode,required" doc:"replace, delete, insert, or ensure, which replaces a lone line between after and before."`
	Content  *string     `arg:"content" doc:"The line."`
	Match    *expression `arg:"match" doc:"The lines to replace or delete; by default those that hold content."`
	After    *expression `arg:"after" doc:"Matches the one line that the new one follows."`
	Before   *expression `arg:"before" doc:"Matches the one line that the new one precedes."`
	Location string      `arg:"location" doc:"start or end, to insert there."`
	Indent   bool        `arg:"indent" default:"true" doc:"Indent like the line that was matched."`
	Create   bool        `arg:"create" doc:"Create a missing file."`
	Quiet    bool        `arg:"quiet" doc:"Succeed if the file does not exist."`
	owner
	FileMode *schema.Mode `arg:"file_mode" doc:"The file's mode."`
	Backup   suffix       `arg:"backup" doc:"The ending of a copy of the old file."`
}

// Validate implements schema's check of a whole struct.
func (a *lineArgs) Validate() (err error) {
	a.Mode = strings.ToLower(a.Mode)
	switch {
	case !slices.Contains([]string{"replace", "delete", "insert", "ensure"}, a.Mode):
		return errors.New("mode must be replace, delete, insert or ensure")
	case !slices.Contains([]string{"", "start", "end"}, a.Location):
		return errors.New("location must be start or end")
	case a.Content == nil && (a.Mode != "delete" || a.Match == nil):
		return errors.New("content is required, except to delete by match")
	case a.Content != nil && strings.Contains(strings.TrimSuffix(*a.Content, "\n"), "\n"):
		return errors.New("content must be one line; file.blockreplace manages several")
	case a.Mode == "insert" || a.Mode == "ensure":
		if a.After == nil && a.Before == nil && a.Location == "" {
			return errors.New("give after, before or location")
		}
	case a.Match == nil:
		if strings.TrimSpace(*a.Content) == "" {
			return errors.New("empty content would match every line; give match")
		}
		a.Match = new(expression)
		a.Match.Regexp, err = pyregexp.Compile(regexp.QuoteMeta(strings.TrimSpace(*a.Content)), 0)
	}
	return err
}

func editLine(_ context.Context, env *state.Env, a *lineArgs) (*state.Plan, error) {
	if info, err := lstat(a.Name); err == nil && info == nil && a.Quiet && !a.Create {
		return state.Unchanged("File %s is not present", a.Name), nil
	}
	f := a.file(a.Backup)
	f.User, f.Group, f.Mode = a.User, a.Group, a.FileMode
	return hostfile.Edit(env, f, a.Create, func(text string) (string, error) {
		lines, err := a.rewrite(linesOf(terminated(text)))
		if edited := strings.Join(lines, ""); edited != terminated(text) {
			return edited, err
		}
		return text, err
	})
}

func (a *lineArgs) rewrite(lines []string) ([]string, error) {
	if a.Mode == "insert" || a.Mode == "ensure" {
		return a.insert(lines)
	}
	found, err := a.Match.find(lines)
	for _, i := range found {
		if a.Mode == "delete" {
			lines[i] = ""
		} else {
			lines[i] = a.like(lines[i])
		}
	}
	return lines, err
}

// insert adds the line, unless it is already in its place.
func (a *lineArgs) insert(lines []string) ([]string, error) {
	after, afterErr := a.anchor(lines, a.After, "after")
	before, beforeErr := a.anchor(lines, a.Before, "before")
	if err := cmp.Or(afterErr, beforeErr); err != nil {
		return nil, err
	}
	// The line may already be anywhere in lines[from:to]; if not, it goes to "at".
	var from, to, at int
	var model string
	switch {
	case a.After != nil && a.Before != nil:
		if before <= after {
			return nil, errors.New("the line that before matches does not follow the one that after matches")
		}
		from, to, at, model = after+1, before, before, lines[before]
	case a.After != nil:
		from, to, at, model = after+1, after+2, after+1, lines[after]
	case a.Before != nil:
		from, to, at, model = before-1, before, before, lines[before]
	case a.Location == "start":
		from, to, at = 0, 1, 0
	default:
		from, to, at = len(lines)-1, len(lines), len(lines)
	}
	between := lines[max(from, 0):min(to, len(lines))]
	switch {
	case slices.ContainsFunc(between, a.isContent):
		return lines, nil
	case a.Mode != "ensure" || a.After == nil || a.Before == nil || len(between) == 0:
		return slices.Insert(lines, at, a.like(model)), nil
	case len(between) > 1:
		return nil, errors.New("more than one line lies between after and before")
	}
	between[0] = a.like(between[0])
	return lines, nil
}

// anchor finds the one line, other than the content itself, that e matches.
func (a *lineArgs) anchor(lines []string, e *expression, name string) (at int, err error) {
	if e == nil {
		return 0, nil
	}
	found, err := e.find(lines)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	if found = slices.DeleteFunc(found, func(i int) bool { return a.isContent(lines[i]) }); len(found) != 1 {
		return 0, fmt.Errorf("%s must match one line, but matches %d", name, len(found))
	}
	return found[0], nil
}

func (a *lineArgs) isContent(line string) bool {
	return strings.TrimSpace(line) == strings.TrimSpace(*a.Content)
}

// like returns the content, indented as model is.
func (a *lineArgs) like(model string) string {
	if !a.Indent || model == "" {
		return strings.TrimSuffix(*a.Content, "\n") + "\n"
	}
	return model[:len(model)-len(strings.TrimLeft(model, " \t"))] + strings.TrimSpace(*a.Content) + "\n"
}
