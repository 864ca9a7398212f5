package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/module/internal/source"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type managedArgs struct {
	wholeFile
	source.Args
	Contents        []string `arg:"contents" doc:"The text, or a list of lines."`
	ContentsPillar  []string `arg:"contents_pillar" doc:"Pillar keys, as a:b, that hold the text. Withholds the diff."`
	ContentsGrains  []string `arg:"contents_grains" doc:"Grains that hold the text."`
	ContentsNewline bool     `arg:"contents_newline" default:"true" doc:"End such text with a newline."`
	Delimiter       string   `arg:"contents_delimiter" default:":" doc:"What separates the parts of those keys."`
	source.Template
	Replace        bool `arg:"replace" default:"true" doc:"false keeps the content of a file that exists."`
	AllowEmpty     bool `arg:"allow_empty" default:"true" doc:"false fails if such text is empty."`
	FollowSymlinks bool `arg:"follow_symlinks" default:"true" doc:"false replaces a symbolic link with the file."`
	KeepSource     bool `arg:"keep_source" default:"true" doc:"No copy is kept either way: a file that matches source_hash is not downloaded."`
}

// Validate implements schema's check of a whole struct.
func (a *managedArgs) Validate() error {
	switch {
	case a.Mode.keep && len(a.Source) == 0:
		return errors.New("mode: keep needs a source")
	case a.Encoding.put != nil && len(a.Source) > 0:
		return errors.New("encoding does not apply to a source, which is written as it is")
	}
	return a.validate()
}

func managed(ctx context.Context, env *state.Env, a *managedArgs) (*state.Plan, error) {
	given := 0
	for _, origin := range [][]string{a.Source, a.Contents, a.ContentsPillar, a.ContentsGrains} {
		if origin != nil {
			given++
		}
	}
	if given > 1 {
		return nil, errors.New("only one of source, contents, contents_pillar and contents_grains may be given")
	}
	if plan := a.leftMissing(); plan != nil {
		return plan, nil
	}
	f := hostfile.File{Secret: a.ContentsPillar != nil, ReplaceLink: !a.FollowSymlinks && a.Replace && given > 0}
	if f.KeepContent = given == 0 || a.keepsPresentContent(ctx, env); f.KeepContent {
		return a.plan(env, f)
	}
	content, err := a.content(ctx, env)
	if err != nil {
		return nil, err
	}
	if f.Mode, err = a.Mode.of(env, content); err != nil {
		return nil, err
	}
	if f.Content, err = a.RenderWith(ctx, env, content, a.variables(env)); err != nil {
		return nil, err
	}
	return a.plan(env, f)
}

// variables are what Salt tells a template of the file that it is for.
func (a *managedArgs) variables(env *state.Env) *value.Dict {
	variables := fileVariables(a.Name, a.owner, a.Mode.fixed)
	if collected := accumulatedFor(env, a.Name); collected.Len() > 0 {
		variables.Set("accumulator", collected)
	}
	return variables
}

func fileVariables(path string, o owner, mode *schema.Mode) *value.Dict {
	variables := value.DictOf("name", path, "user", nil, "group", nil, "mode", nil)
	if o.User != "" {
		variables.Set("user", o.User)
	}
	if o.Group != "" {
		variables.Set("group", o.Group)
	}
	if mode != nil {
		variables.Set("mode", mode.String())
	}
	return variables
}

// keepsPresentContent reports whether the source need not even be read.
func (a *managedArgs) keepsPresentContent(ctx context.Context, env *state.Env) bool {
	if a.Replace && (!a.Hash.IsSet() || bool(a.Engine) || a.Mode.keep || !a.FollowSymlinks) {
		return false
	}
	if info, err := os.Stat(a.Name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	if !a.Replace {
		return true
	}
	present, err := os.ReadFile(a.Name)
	return err == nil && a.Expects(ctx, env, present)
}

func (a *managedArgs) content(ctx context.Context, env *state.Env) (source.Content, error) {
	parts := a.Contents
	var err error
	switch {
	case a.Source != nil:
		return a.Read(ctx, env)
	case a.ContentsPillar != nil:
		parts, err = lookUpText(env.Pillar, "pillar", a.ContentsPillar, a.Delimiter)
	case a.ContentsGrains != nil:
		parts, err = lookUpText(env.Grains, "grain", a.ContentsGrains, a.Delimiter)
	}
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(strings.ReplaceAll(part, "\r\n", "\n"))
		if !strings.HasSuffix(part, "\n") && (part != "" || len(parts) > 1) {
			text.WriteByte('\n')
		}
	}
	data := text.String()
	if err == nil && data == "" && !a.AllowEmpty {
		err = errors.New("the text is empty, and allow_empty is false")
	}
	if !a.ContentsNewline {
		data = strings.TrimRight(data, "\n")
	}
	return source.Content{Name: "contents of " + a.Name, Data: []byte(data)}, err
}

func lookUpText(data *value.Dict, kind string, keys []string, delimiter string) ([]string, error) {
	var parts []string
	for _, key := range keys {
		found, _ := value.Lookup(data, key, delimiter)
		if found == nil {
			return nil, fmt.Errorf("%s %s does not exist", kind, key)
		}
		items := []value.Value{found}
		if list, ok := found.(*value.List); ok {
			items = list.Items
		}
		for _, item := range items {
			switch item.(type) {
			case nil, *value.Dict, *value.List:
				return nil, fmt.Errorf("%s %s must be text or a list of lines", kind, key)
			}
			parts = append(parts, value.Str(item))
		}
	}
	return parts, nil
}
