package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type serializeArgs struct {
	wholeFile
	Dataset       value.Value       `arg:"dataset" doc:"The data."`
	DatasetPillar string            `arg:"dataset_pillar" doc:"A pillar key, as a:b, that holds the data. Withholds the diff."`
	Serializer    string            `arg:"serializer" doc:"json or yaml, the default."`
	Formatter     string            `arg:"formatter" doc:"Another name for serializer."`
	Options       serializerOptions `arg:"serializer_opts" doc:"indent and sort_keys for JSON; default_flow_style, explicit_start and explicit_end for YAML."`
	Merge         bool              `arg:"merge_if_exists" doc:"Lay the data over what the file holds."`
}

type serializerOptions struct {
	Indent   *uint8 `arg:"indent"`
	SortKeys *bool  `arg:"sort_keys"`
	Flow     bool   `arg:"default_flow_style"`
	Start    bool   `arg:"explicit_start"`
	End      bool   `arg:"explicit_end"`
}

func (a *serializeArgs) format() string {
	return strings.ToLower(cmp.Or(a.Serializer, a.Formatter, "yaml"))
}

// Validate implements schema's check of a whole struct.
func (a *serializeArgs) Validate() error {
	switch format, o := a.format(), a.Options; {
	case format != "json" && format != "yaml":
		return errors.New("serializer must be json or yaml")
	case a.Serializer != "" && a.Formatter != "":
		return errors.New("give only one of serializer and formatter")
	case (a.Dataset == nil) == (a.DatasetPillar == ""):
		return errors.New("give one of dataset and dataset_pillar")
	case a.Mode.keep:
		return errors.New("mode: keep needs a source")
	case format == "json" && (o.Flow || o.Start || o.End):
		return errors.New("serializer_opts: json takes indent and sort_keys")
	case format == "yaml" && (o.SortKeys != nil || o.Indent != nil && *o.Indent != 2):
		return errors.New("serializer_opts: yaml takes default_flow_style, explicit_start and explicit_end, and indents by 2")
	}
	return a.validate()
}

// template uses the filters, so that a file reads just as they would write it.
func (a *serializeArgs) template() string {
	o := a.Options
	if a.format() == "json" {
		return fmt.Sprintf("{{ dataset|json(indent=%d, sort_keys=%t) }}\n", *cmp.Or(o.Indent, new(uint8(2))), o.SortKeys == nil || *o.SortKeys)
	}
	template := fmt.Sprintf("{{ dataset|yaml(%t) }}\n", o.Flow)
	if o.Start {
		template = "---\n" + template
	}
	if o.End {
		template += "...\n"
	}
	return template
}

func serialize(ctx context.Context, env *state.Env, a *serializeArgs) (*state.Plan, error) {
	if plan := a.leftMissing(); plan != nil {
		return plan, nil
	}
	f, dataset := hostfile.File{Secret: a.DatasetPillar != ""}, a.Dataset
	if a.DatasetPillar != "" {
		var found bool
		if dataset, found = value.Lookup(env.Pillar, a.DatasetPillar, ":"); !found {
			return nil, fmt.Errorf("pillar %s does not exist", a.DatasetPillar)
		}
	}
	if a.Merge {
		var err error
		if dataset, f.KeepContent, err = a.merged(ctx, env, dataset); err != nil {
			return nil, fmt.Errorf("merge_if_exists: %w", err)
		}
	}
	text, err := env.Renderer(ctx).Template(a.format(), []byte(a.template()), value.DictOf("dataset", dataset))
	if err != nil {
		return nil, err
	}
	f.Content = []byte(terminated(text))
	return a.plan(env, f)
}

// merged lays dataset over the file's data, and tells whether that adds nothing.
func (a *serializeArgs) merged(ctx context.Context, env *state.Env, dataset value.Value) (value.Value, bool, error) {
	text, err := readFile(ctx, env, a.Name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(text) == "" {
		return dataset, false, nil
	} else if err != nil {
		return nil, false, err
	}
	var present value.Value
	if a.format() == "yaml" {
		present, err = sls.ParseYAML(a.Name, []byte(text))
	} else if present, err = value.FromJSON([]byte(strings.TrimPrefix(text, "\ufeff"))); err != nil {
		err = fmt.Errorf("%s is not JSON: %w", a.Name, err)
	}
	if err != nil || present == nil {
		return dataset, false, err
	}
	below, _ := present.(*value.Dict)
	above, _ := dataset.(*value.Dict)
	if below == nil || above == nil {
		return nil, false, errors.New("both the data and the file must hold a mapping")
	}
	merged := below.Clone()
	value.Merge(merged, above)
	return merged, value.Equal(merged, below), nil
}
