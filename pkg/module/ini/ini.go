// Package ini holds the states and functions that read and edit INI files.
package ini

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
)

// Module returns them.
func Module() state.Module {
	return state.Module{
		States: []state.Definition{
			state.Define("ini.options_present", "Set options, and create the file and sections that they need.", optionsPresent),
			state.Define("ini.options_absent", "Remove options.", optionsAbsent),
			state.Define("ini.sections_present", "Add sections.", sectionsPresent),
			state.Define("ini.sections_absent", "Remove sections with all that they hold.", sectionsAbsent),
		},
		Functions: []state.Function{
			state.Query("ini.get_option", "Return the value of an option, or None.", getOption),
			state.Query("ini.get_section", "Return the options of a section.", getSection),
			state.Query("ini.get_ini", "Return every option and section.", getAll),
		},
	}
}

type fileArgs struct {
	Name      string `arg:"name,required" doc:"The absolute path."`
	Separator string `arg:"separator" default:"=" doc:"What stands between a key and its value."`
}

// Validate implements schema's check of a whole struct.
func (a *fileArgs) Validate() error {
	if a.Separator == "" || strings.ContainsAny(a.Separator, "\r\n") {
		return schema.Problems{{Key: "separator", Message: "must be a character, such as ="}}
	}
	return nil
}

func (a *fileArgs) edit(env *state.Env, change func(*document) error) (*state.Plan, error) {
	// A state that has nothing to add does not create the file.
	empty := false
	plan, err := hostfile.Edit(env, hostfile.File{Path: a.Name}, true, func(text string) (string, error) {
		d := parse(text, a.Separator)
		err := change(d)
		empty = text+d.String() == ""
		return d.String(), err
	})
	if empty && (err == nil || errors.Is(err, fs.ErrNotExist)) {
		return state.Unchanged("File %s holds nothing", a.Name), nil
	}
	return plan, err
}

type sectionsArgs struct {
	fileArgs
	Sections []string `arg:"sections" doc:"Their names."`
}

// Validate implements schema's check of a whole struct.
func (a *sectionsArgs) Validate() error {
	return cmp.Or(a.fileArgs.Validate(), checkSections(a.Sections))
}

func sectionsPresent(_ context.Context, env *state.Env, a *sectionsArgs) (*state.Plan, error) {
	return a.each(env, (*document).addSection)
}

func sectionsAbsent(_ context.Context, env *state.Env, a *sectionsArgs) (*state.Plan, error) {
	return a.each(env, (*document).removeSection)
}

func (a *sectionsArgs) each(env *state.Env, change func(*document, string)) (*state.Plan, error) {
	return a.edit(env, func(d *document) error {
		for _, name := range a.Sections {
			change(d, name)
		}
		return nil
	})
}
