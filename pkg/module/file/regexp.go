package file

import (
	"errors"
	"strings"

	"github.com/hakube/hakube/pkg/internal/pyregexp"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// expression is a regular expression that is searched for in single lines.
type expression struct{ *pyregexp.Regexp }

// UnmarshalValue implements schema.Unmarshaler.
func (e *expression) UnmarshalValue(v value.Value, at value.Origin) (err error) {
	text, ok := value.AsTyped(v, at)
	if !ok {
		return errors.New("must be a regular expression")
	}
	e.Regexp, err = pyregexp.Compile(text, 0)
	return err
}

// find returns the indexes of the lines that match.
func (e *expression) find(lines []string) ([]int, error) {
	var found []int
	for i, line := range lines {
		if matches, err := e.Contains(strings.TrimRight(line, "\r\n")); err != nil {
			return nil, err
		} else if matches {
			found = append(found, i)
		}
	}
	return found, nil
}

// compileWith names the argument that is at fault.
func compileWith(pattern string, flagNames []string) (*pyregexp.Regexp, error) {
	flags, err := pyregexp.ParseFlags(flagNames)
	if err != nil {
		return nil, schema.Problems{{Key: "flags", Message: err.Error()}}
	}
	re, err := pyregexp.Compile(pattern, flags)
	if err != nil {
		return nil, schema.Problems{{Key: "pattern", Message: err.Error()}}
	}
	return re, nil
}
