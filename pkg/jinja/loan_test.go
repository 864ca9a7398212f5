package jinja

import (
	"testing"

	"github.com/hakube/hakube/pkg/value"
)

func TestPartsOfAVariableAreOneCopy(t *testing.T) {
	for source, want := range map[string]string{
		"{% do p.a.l.append(2) %}{{ p }}": "{'a': {'l': [1, 2]}, 'items': 0}",
		"{% set l = p.get('a').l %}{% set all = p %}{% do l.append(2) %}{{ all.a.l }}{{ p.a.l }}": "[1, 2][1, 2]",
		"{% set get = p.a.get %}{% do p.a.update(l=3) %}{{ get('l') }}{{ p.get('no', 4) }}":       "34",
		"{{ p.a[p.a.update(l=5) or 'l'] }}{{ p.items is callable }}{{ p['items'] }}":              "5True0",
	} {
		given := value.DictOf("a", value.DictOf("l", value.NewList(int64(1))), "items", int64(0))
		before := given.Clone()
		out, err := new(Env).Render("t", []byte(source), value.DictOf("p", given))
		if err != nil || out.Text != want || !value.Equal(given, before) {
			t.Errorf("%s gives %v, %v, and leaves %s", source, out, err, value.Repr(given))
		}
	}
}
