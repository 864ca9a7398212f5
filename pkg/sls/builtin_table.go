package sls

import (
	"errors"

	"github.com/hakube/hakube/pkg/internal/glob"
	"github.com/hakube/hakube/pkg/value"
)

type tableArg struct {
	Table *value.Dict `arg:"lookup_dict,required" doc:"entries by glob"`
}

type tableOptions struct {
	Merge   value.Value `arg:"merge" doc:"a mapping to lay over the entry"`
	Default value.Value `arg:"default" default:"default" doc:"the entry to use if none matches"`
	Base    value.Value `arg:"base" doc:"an entry to lay beneath the one picked"`
}

type grainTableArgs struct {
	tableArg
	Grain string `arg:"grain" default:"os_family" doc:"the grain to match"`
	tableOptions
}

type pillarTableArgs struct {
	tableArg
	Pillar string `arg:"pillar,required" doc:"the pillar path to match"`
	tableOptions
}

func grainsFilterBy(r *Renderer, a *grainTableArgs) (value.Value, error) {
	return a.pick(a.Table, lookup(r.Grains, a.Grain, ":", nil))
}

func pillarFilterBy(r *Renderer, a *pillarTableArgs) (value.Value, error) {
	return a.pick(a.Table, lookup(r.Pillar, a.Pillar, ":", nil))
}

func (o tableOptions) pick(table *value.Dict, by value.Value) (value.Value, error) {
	picked := firstMatch(table, by)
	if picked == nil {
		picked, _ = table.Get(o.Default)
	}
	if base, _ := table.Get(o.Base); o.Base != nil && base != nil {
		if _, isDict := base.(*value.Dict); picked == nil {
			picked = base
		} else if isDict {
			var err error
			if picked, err = layOver(value.Clone(base), picked); err != nil {
				return nil, err
			}
		}
	}
	return layOver(picked, o.Merge)
}

func firstMatch(table *value.Dict, by value.Value) value.Value {
	for item := range itemsOf(by, value.Origin{}) {
		for key, entry := range table.All() {
			if !glob.Match(value.Str(key), value.Str(item)) {
				continue
			}
			if entry != nil {
				return entry
			}
			break
		}
	}
	return nil
}

// layOver merges above into entry, which changes, as it does in Salt.
func layOver(entry, above value.Value) (value.Value, error) {
	if !value.Truthy(above) {
		return entry, nil
	}
	top, ok := above.(*value.Dict)
	if ok && entry == nil {
		return top, nil
	}
	bottom, isDict := entry.(*value.Dict)
	if !ok || !isDict {
		return nil, errors.New("with base or merge, the entries and what is merged must be mappings")
	}
	value.Merge(bottom, top)
	return bottom, nil
}
