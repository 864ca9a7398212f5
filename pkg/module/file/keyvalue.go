package file

import (
	"context"
	"errors"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

type keyValueArgs struct {
	editArgs
	Key           string      `arg:"key" doc:"One key."`
	Value         value.Value `arg:"value" doc:"Its value."`
	Pairs         *value.Dict `arg:"key_values" doc:"Or several keys with their values."`
	Separator     string      `arg:"separator" default:"=" doc:"All that stands between a key and its value."`
	Append        bool        `arg:"append_if_not_found" doc:"Add a missing key at the end."`
	Prepend       bool        `arg:"prepend_if_not_found" doc:"Or at the start."`
	IgnoreMissing bool        `arg:"ignore_if_missing" doc:"Succeed if the file does not exist."`
	Count         int         `arg:"count" default:"1" doc:"How many lines of a key to keep; -1 is all."`
	Uncomment     string      `arg:"uncomment" doc:"Characters to take off the start of a line that has the key after them."`
	KeyAnyCase    bool        `arg:"key_ignore_case" doc:"Keys match in any letter case."`
	ValueAnyCase  bool        `arg:"value_ignore_case" doc:"Values do."`
}

// Validate implements schema's check of a whole struct.
func (a *keyValueArgs) Validate() error {
	switch single := a.Key != "" && a.Value != nil; {
	case single == (a.Pairs.Len() > 0):
		return errors.New("give key and value, or else key_values")
	case single:
		a.Pairs = value.DictOf(a.Key, a.Value)
	}
	for key, v := range a.Pairs.All() {
		if strings.ContainsAny(value.Str(key)+a.Separator+strings.TrimSpace(value.Str(v)), "\r\n") {
			return errors.New("a key and its value must make one line")
		}
		if strings.Contains(value.Str(key), a.Separator) {
			return errors.New("separator must not be empty, nor part of a key")
		}
	}
	return nil
}

func keyValue(_ context.Context, env *state.Env, a *keyValueArgs) (*state.Plan, error) {
	if info, err := lstat(a.Name); err == nil && info == nil && a.IgnoreMissing {
		return state.Unchanged("File %s is not present", a.Name), nil
	}
	return hostfile.Edit(env, a.file(""), false, func(text string) (string, error) {
		for key, v := range a.Pairs.All() {
			text = a.set(text, value.Str(key), strings.TrimRight(value.Str(v), "\r\n"))
		}
		return text, nil
	})
}

func (a *keyValueArgs) set(text, key, wanted string) string {
	lines, kept := linesOf(text), 0
	for i, line := range lines {
		bare := strings.TrimLeft(line, a.Uncomment)
		name, has, ok := strings.Cut(bare, a.Separator)
		switch {
		case !ok || !sameText(name, key, a.KeyAnyCase):
		case kept == a.Count:
			if bare == line {
				lines[i] = ""
			}
		default:
			if kept++; bare != line || !sameText(strings.TrimSpace(has), strings.TrimSpace(wanted), a.ValueAnyCase) {
				lines[i] = name + a.Separator + wanted + "\n"
			}
		}
	}
	text = strings.Join(lines, "")
	switch line := key + a.Separator + wanted + "\n"; {
	case kept > 0 || a.Count == 0:
	case a.Append:
		return terminated(text) + line
	case a.Prepend:
		return line + text
	}
	return text
}

func sameText(a, b string, anyCase bool) bool { return a == b || anyCase && strings.EqualFold(a, b) }
