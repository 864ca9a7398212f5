package ini

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type optionsArgs struct {
	fileArgs
	Sections *value.Dict `arg:"sections" doc:"A mapping of options for each section. A key with a plain value is an option before the first section."`
	Strict   bool        `arg:"strict" doc:"Remove the other options of these sections, and those before the first."`
}

// option is a value that a state wants.
type option struct{ section, key, text string }

// wanted also returns the sections that are named.
func (a *optionsArgs) wanted() (options []option, sections []string, err error) {
	add := func(section string, d *value.Dict, key, v value.Value) {
		text, plain := value.AsTyped(v, d.Origin(key))
		if _, isFlag := v.(bool); isFlag || !plain {
			text = value.Str(v)
		}
		if _, nested := v.(*value.Dict); nested {
			err = errors.New("a section cannot hold a section")
		}
		options = append(options, option{section, d.KeyText(key), strings.TrimSpace(text)})
	}
	for name, body := range a.Sections.All() {
		inside, isSection := body.(*value.Dict)
		if !isSection {
			add("", a.Sections, name, body)
			continue
		}
		sections = append(sections, a.Sections.KeyText(name))
		for key, v := range inside.All() {
			add(a.Sections.KeyText(name), inside, key, v)
		}
	}
	return options, sections, err
}

// Validate refuses what would not read back as it was given.
func (a *optionsArgs) Validate() error {
	if err := a.fileArgs.Validate(); err != nil {
		return err
	}
	options, sections, err := a.wanted()
	if err = cmp.Or(err, checkSections(sections)); err == nil {
		d := parse("", a.Separator)
		err = d.setAll(options)
	}
	if err != nil {
		return schema.Problems{{Key: "sections", Message: err.Error()}}
	}
	return nil
}

func checkSections(names []string) error {
	if slices.ContainsFunc(names, func(name string) bool { return name == "" || strings.ContainsAny(name, "\r\n") }) {
		return errors.New("a section's name must be one line of text")
	}
	return nil
}

func (d *document) setAll(options []option) error {
	for _, o := range options {
		d.set(o.section, o.key, o.text)
	}
	written := parse(d.String(), d.separator)
	for _, o := range options {
		if text, _ := written.options(o.section).Get(o.key); text != o.text {
			return fmt.Errorf("%.80q would not read back as given: check the key, and the indentation of further lines", o.key)
		}
	}
	return nil
}

func optionsPresent(_ context.Context, env *state.Env, a *optionsArgs) (*state.Plan, error) {
	options, sections, err := a.wanted()
	if err != nil {
		return nil, err
	}
	return a.edit(env, func(d *document) error {
		for _, name := range append([]string{""}, sections...) {
			d.addSection(name)
			for key := range d.options(name).All() {
				if a.Strict && a.Sections.Len() > 0 && !slices.ContainsFunc(options, func(o option) bool { return o.section == name && o.key == key }) {
					d.remove(name, value.Str(key))
				}
			}
		}
		return d.setAll(options)
	})
}

type optionsAbsentArgs struct {
	fileArgs
	Sections map[string][]string `arg:"sections" doc:"A list of keys for each section. A key with no list is an option before the first section."`
}

func optionsAbsent(_ context.Context, env *state.Env, a *optionsAbsentArgs) (*state.Plan, error) {
	return a.edit(env, func(d *document) error {
		for name, keys := range a.Sections {
			if len(d.named(name)) == 0 && name != "" {
				d.remove("", name)
			}
			for _, key := range slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return key == "" }) {
				d.remove(name, key)
			}
		}
		return nil
	})
}
