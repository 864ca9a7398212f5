package jinja

import (
	"fmt"

	"github.com/hakube/hakube/pkg/jinja/internal/filter"
	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/value"
)

// FilterText passes v through a filter outside any template, within the limits of one render, and returns the result
// as it prints. kwargs may be nil.
func FilterText(name string, v value.Value, kwargs *value.Dict) (text string, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case py.Failure:
			err = failure.Err
		default:
			err = fmt.Errorf("internal error: %v", failure)
		}
	}()
	c := &py.Call{Runtime: &py.Runtime{}, Name: name}
	for key, item := range kwargs.All() {
		c.Keywords = append(c.Keywords, py.Keyword{Name: value.Str(key), Value: item})
	}
	return c.Str(filter.Apply(c, v)), nil
}
