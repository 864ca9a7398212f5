package sls

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hakube/hakube/pkg/value"
)

type keyArgs struct {
	Key     string      `arg:"key,required" doc:"a path such as a:b:0"`
	Default value.Value `arg:"default" default:"" doc:"returned if nothing is there"`
}

type delimiterArg struct {
	Delimiter string `arg:"delimiter" default:":" doc:"what separates the parts of a path"`
}

type environmentArg struct {
	Saltenv string `arg:"saltenv" default:"base" doc:"only base exists"`
}

// Validate refuses the environments that we lack.
func (a *environmentArg) Validate() error {
	if a.Saltenv != "base" {
		return errors.New("saltenv: only base exists; use several roots in place of environments")
	}
	return nil
}

type grainsGetArgs struct {
	getArgs
	Ordered bool `arg:"ordered" doc:"has no effect: every mapping keeps its order"`
}

type getArgs struct {
	keyArgs
	delimiterArg
}

type pillarGetArgs struct {
	keyArgs
	Merge      bool `arg:"merge" doc:"lay the value over the default"`
	MergeLists bool `arg:"merge_nested_lists" doc:"with merge, join inner lists too"`
	delimiterArg
	environmentArg
}

type itemArgs struct {
	Keys    []string    `arg:"keys,rest" doc:"paths such as a:b"`
	Default value.Value `arg:"default" default:"" doc:"stands for what is missing"`
	delimiterArg
}

type pathArgs struct {
	Key string `arg:"key,required" doc:"a path such as a:b"`
	delimiterArg
}

func lookup(data *value.Dict, path, delimiter string, otherwise value.Value) value.Value {
	if found, ok := value.Lookup(data, path, delimiter); ok {
		return value.Clone(found)
	}
	return otherwise
}

func (a *itemArgs) from(data *value.Dict) *value.Dict {
	items := value.NewDict()
	for _, key := range a.Keys {
		items.Set(key, lookup(data, key, a.Delimiter, a.Default))
	}
	return items
}

func grainsGet(r *Renderer, a *grainsGetArgs) (value.Value, error) {
	return lookup(r.Grains, a.Key, a.Delimiter, a.Default), nil
}

type equalsArgs struct {
	Key   string      `arg:"key,required" doc:"a path such as a:b"`
	Value value.Value `arg:"value,required" doc:"what to compare it with"`
}

func grainsEquals(r *Renderer, a *equalsArgs) (value.Value, error) {
	return value.Str(lookup(r.Grains, a.Key, ":", "")) == value.Str(a.Value), nil
}

func grainsHasValue(r *Renderer, a *pathArgs) (value.Value, error) {
	return value.Truthy(lookup(r.Grains, a.Key, a.Delimiter, nil)), nil
}

func grainsItem(r *Renderer, a *itemArgs) (value.Value, error)  { return a.from(r.Grains), nil }
func grainsItems(r *Renderer, _ *struct{}) (value.Value, error) { return r.Grains.Clone(), nil }

func grainsList(r *Renderer, _ *struct{}) (value.Value, error) {
	var names []string
	for key := range r.Grains.All() {
		names = append(names, value.Str(key))
	}
	slices.Sort(names)
	return value.Strings(names), nil
}

func pillarItem(r *Renderer, a *itemArgs) (value.Value, error) { return a.from(r.Pillar), nil }

func pillarItems(r *Renderer, a *itemArgs) (value.Value, error) {
	if len(a.Keys) > 0 {
		return a.from(r.Pillar), nil
	}
	return r.Pillar.Clone(), nil
}

type rawArgs struct {
	Key string `arg:"key" doc:"a top-level key"`
}

func pillarRaw(r *Renderer, a *rawArgs) (value.Value, error) {
	if a.Key == "" {
		return r.Pillar.Clone(), nil
	}
	if found, ok := r.Pillar.Get(a.Key); ok {
		return value.Clone(found), nil
	}
	return value.NewDict(), nil
}

func pillarList(r *Renderer, _ *struct{}) (value.Value, error) {
	return value.NewList(r.Pillar.Keys()...), nil
}

func pillarKeys(r *Renderer, a *pathArgs) (value.Value, error) {
	found, _ := value.Lookup(r.Pillar, a.Key, a.Delimiter)
	d, ok := found.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("pillar has no mapping at %.80q", a.Key)
	}
	return value.NewList(d.Keys()...), nil
}

func pillarGet(r *Renderer, a *pillarGetArgs) (value.Value, error) {
	found := lookup(r.Pillar, a.Key, a.Delimiter, a.Default)
	if !a.Merge {
		return found, nil
	}
	m := merger{lists: a.MergeLists}
	if _, ok := a.Default.(*value.List); ok {
		m.lists = true
	}
	return m.merge(value.Clone(a.Default), found)
}
