// Package wirecall writes and reads the arguments of a call as it travels on the wire.
package wirecall

import (
	"errors"

	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// MaxMessage is the most that either daemon takes in one gRPC message.
const MaxMessage = 8 << 20

// Window is how much of a stream may be under way. It is fixed, since to measure
// the line gRPC would answer nearly every message with a ping.
const Window = 1 << 20

// MaxError is the most of a job's error that is kept.
const MaxError = 64 << 10

// New encodes a call. Its numbers and booleans keep the text with which they were typed.
func New(function string, args []value.Value, kwargs *value.Dict) (call *hakubev1.Call, err error) {
	call = &hakubev1.Call{Function: function}
	if call.ArgsJson, err = value.ToJSON(value.NewList(args...)); err != nil {
		return nil, err
	}
	if call.KwargsJson, err = value.ToJSON(kwargs.Clone()); err != nil {
		return nil, err
	}
	retype(value.NewList(value.NewList(args...), kwargs), value.Origin{}, func(text string) string {
		call.Typed = append(call.Typed, text)
		return text
	})
	return call, nil
}

// retype copies v, and passes the typed text of each number and boolean in it through edit.
func retype(v value.Value, at value.Origin, edit func(string) string) (value.Value, value.Origin) {
	switch v := v.(type) {
	case bool, int64, float64:
		at.Text = edit(at.Text)
	case *value.List:
		copied := value.NewList()
		for i := range v.Len() {
			copied.AppendAt(retype(v.Items[i], v.Origin(i), edit))
		}
		return copied, at
	case *value.Dict:
		copied := value.NewDict()
		for key, item := range v.All() {
			item, itemAt := retype(item, v.Origin(key), edit)
			copied.SetAt(key, item, itemAt)
		}
		return copied, at
	}
	return v, at
}

// Arguments gives a call's positional and keyword arguments.
func Arguments(call *hakubev1.Call) (args []value.Value, kwargs *value.Dict, err error) {
	if len(call.GetWords()) > 0 {
		return sls.ParseArgs(call.GetWords())
	}
	if data := call.GetArgsJson(); len(data) > 0 {
		parsed, err := value.FromJSON(data)
		list, ok := parsed.(*value.List)
		if !ok {
			return nil, nil, errors.Join(errors.New("the arguments are not a list"), err)
		}
		args = list.Items
	}
	kwargs = value.NewDict()
	if data := call.GetKwargsJson(); len(data) > 0 {
		if err := kwargs.UnmarshalJSON(data); err != nil {
			return nil, nil, err
		}
	}
	typed, used := call.GetTyped(), 0
	both, _ := retype(value.NewList(value.NewList(args...), kwargs), value.Origin{}, func(string) string {
		if used++; used > len(typed) {
			return ""
		}
		return typed[used-1]
	})
	if used != len(typed) { // the sender gave none, or JSON joined two keys such as 1 and "1"
		return args, kwargs, nil
	}
	pair := both.(*value.List).Items
	return pair[0].(*value.List).Items, pair[1].(*value.Dict), nil
}
