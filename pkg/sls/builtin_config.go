package sls

import (
	"errors"
	"slices"

	"github.com/hakube/hakube/pkg/value"
)

type omitArgs struct {
	OmitOpts   bool `arg:"omit_opts" doc:"skip the minion's options"`
	OmitPillar bool `arg:"omit_pillar" doc:"skip pillar"`
	OmitMaster bool `arg:"omit_master" doc:"the master's options are never read"`
	OmitGrains bool `arg:"omit_grains" doc:"skip grains"`
}

// sources returns where settings are looked up, the weakest first. One that is omitted is nil.
func (a omitArgs) sources(r *Renderer) []*value.Dict {
	sources := []*value.Dict{r.Pillar, r.Grains, r.options()}
	for i, omitted := range []bool{a.OmitPillar, a.OmitGrains, a.OmitOpts} {
		if omitted {
			sources[i] = nil
		}
	}
	return sources
}

type configOptionArgs struct {
	Key     string      `arg:"value,required" doc:"a top-level key"`
	Default value.Value `arg:"default" doc:"returned if nothing is there; null gives empty text"`
	omitArgs
}

func configOption(r *Renderer, a *configOptionArgs) (value.Value, error) {
	for _, source := range slices.Backward(a.sources(r)) {
		if found, ok := source.Get(a.Key); ok {
			return value.Clone(found), nil
		}
	}
	if a.Default == nil {
		return "", nil
	}
	return a.Default, nil
}

type configGetArgs struct {
	getArgs
	Merge string `arg:"merge" doc:"recurse or overwrite: combine all sources"`
	omitArgs
}

func configGet(r *Renderer, a *configGetArgs) (value.Value, error) {
	if !slices.Contains([]string{"", "smart", "recurse", "overwrite"}, a.Merge) {
		return nil, errors.New("merge: must be recurse or overwrite")
	}
	result := a.Default
	var beneath *value.Dict
	for _, source := range a.sources(r) {
		found, ok := value.Lookup(source, a.Key, a.Delimiter)
		if !ok {
			continue
		}
		result = value.Clone(found)
		above, _ := result.(*value.Dict)
		if (a.Merge == "recurse" || a.Merge == "smart") && beneath != nil && above != nil {
			value.Merge(beneath, above)
			result, above = beneath, beneath
		}
		beneath = above
	}
	return result, nil
}
