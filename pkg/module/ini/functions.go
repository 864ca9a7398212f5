package ini

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/module/internal/source"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type pathArg struct {
	Path string `arg:"file_name,required" doc:"The absolute path. A missing file is empty."`
}

type separatorArg struct {
	Separator string `arg:"separator" default:"=" doc:"What stands between a key and its value."`
}

func (a pathArg) read(ctx context.Context, env *state.Env, separator string) (*document, error) {
	if err := hostfile.Absolute(a.Path); err != nil {
		return nil, err
	}
	content, err := (&source.Args{Source: []string{a.Path}}).Read(ctx, env)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return parse(strings.ToValidUTF8(strings.TrimPrefix(string(content.Data), "\ufeff"), "\ufffd"), separator), nil
}

type getOptionArgs struct {
	pathArg
	Section string `arg:"section" doc:"The section; None for what comes before the first."`
	Option  string `arg:"option,required" doc:"The key."`
	separatorArg
}

func getOption(ctx context.Context, env *state.Env, a *getOptionArgs) (value.Value, error) {
	d, err := a.read(ctx, env, a.Separator)
	if err != nil {
		return nil, err
	}
	text, _ := d.options(a.Section).Get(a.Option)
	return text, nil
}

type getSectionArgs struct {
	pathArg
	Section string `arg:"section,required" doc:"The section."`
	separatorArg
}

func getSection(ctx context.Context, env *state.Env, a *getSectionArgs) (value.Value, error) {
	d, err := a.read(ctx, env, a.Separator)
	if err != nil {
		return nil, err
	}
	return d.options(a.Section), nil
}

type getAllArgs struct {
	pathArg
	separatorArg
}

func getAll(ctx context.Context, env *state.Env, a *getAllArgs) (value.Value, error) {
	d, err := a.read(ctx, env, a.Separator)
	if err != nil {
		return nil, err
	}
	all := d.options("")
	for _, s := range d.sections[1:] {
		all.Set(s.name, d.options(s.name))
	}
	return all, nil
}
