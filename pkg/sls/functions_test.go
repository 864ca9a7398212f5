package sls

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/value"
)

func TestTemplatesCanAskWhichFunctionsExist(t *testing.T) {
	r := files{}.renderer()
	r.Has = func(name string) bool { return name == "cmd.run" }
	r.Call = func(name string, _ []value.Value, _ *value.Dict) (value.Value, error) {
		if !r.Has(name) {
			return nil, fmt.Errorf("%w %q", ErrNoFunction, name)
		}
		return "ran", nil
	}
	const source = "{{ 'cmd.run' in salt }} {{ 'a.b' in salt }} {{ salt['pillar.get'] is defined }} {{ salt.a.b is defined }} " +
		"{{ salt.get('a.b', 1) }} {{ salt.get('a.b') }} {{ salt.get('cmd.run')() }} {{ salt['a.b']|default(none) is callable }}"
	if got, err := r.Template("t", []byte(source), nil); got != "True False True False 1 None ran False" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	if _, err := r.Template("t", []byte("{{ salt['a.b']() }}"), nil); !errors.Is(err, ErrNoFunction) {
		t.Errorf("got %v", err)
	}
}

func TestFunctionsRefuseWhatCannotEnd(t *testing.T) {
	r := files{"self": "{{ salt.slsutil.renderer('salt://self') }}"}.renderer()
	for source, want := range map[string]string{
		"{{ salt.slsutil.renderer('salt://self') }}":                                       "nested at most 20 deep",
		"{% for i in range(9999) %}{{ salt.slsutil.renderer(string='a') }}{% endfor %}":    "may start 1000 renders",
		"{{ salt.slsutil.renderer('salt://../x') }}":                                       "leaves the tree",
		"{{ salt.slsutil.renderer('/etc/hostname') }}":                                     "starts with salt://",
		"{{ salt.slsutil.renderer(string='#!py') }}":                                       `renderer "py" is not supported`,
		"{{ salt.slsutil.file_exists('a/../../x') }}":                                      "leaves the tree",
		"{{ salt.slsutil.findup('a/b', 'none') }}":                                         "no such file is in that folder",
		"{{ salt.defaults.get('..:a') }}":                                                  "leaves the tree",
		"{{ salt.slsutil.serialize('toml', {}) }}":                                         "must be yaml or json",
		"{{ salt.slsutil.banner(10 ** 12) }}":                                              "at most 1000",
		"{{ salt.pillar.get('a', saltenv='dev') }}":                                        "only base exists",
		"{{ salt.grains.filter_by({'default': {'a': grains.windir} }).a }}":                "grains.windir is undefined",
		"{{ salt.slsutil.serialize('json', salt.slsutil.merge({'a': grains.no}, none)) }}": "grains.no is undefined",
	} {
		if _, err := r.Template("t", []byte(source), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}

func TestTopFileIncludesOthers(t *testing.T) {
	r := files{
		"top.sls":  "base: {'*': [a], 'web*': [b, order: 2]}\ninclude: [more]",
		"more.sls": "base: {web1: [d], '*': [c]}\ninclude: [top, more]",
		"a.sls":    "", "b.sls": "", "c.sls": "", "d.sls": "",
	}.renderer()
	if names, err := r.Top(); fmt.Sprint(names) != "[c b d]" || err != nil {
		t.Errorf("got %v, %v", names, err)
	}
	if entries, err := r.TopEntries(); err != nil || entries[1].Order != 2 {
		t.Errorf("got %v, %v", entries, err)
	}
	if _, err := (files{"top.sls": "base:\ninclude:\n- gone"}).renderer().Top(); err == nil || !strings.HasPrefix(err.Error(), "top.sls:3: no such SLS") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAConditionMayNotBeEmpty(t *testing.T) {
	for kind, accepted := range map[string]bool{"require": true, "watch": true, "onchanges_in": true, "onchanges": false, "prereq": false} {
		if _, err := (files{"main.sls": "a:\n  t.n:\n  - " + kind + ":"}).renderer().Compile([]string{"main"}); (err == nil) != accepted {
			t.Errorf("%s: got %v", kind, err)
		}
	}
}

func TestReversedRequisiteMayNameAnSLSOutsideTheRun(t *testing.T) {
	for name, accepted := range map[string]bool{"other": true, "ohter": false} {
		r := files{"main.sls": "a: {t.n: [require_in: [sls: " + name + "]]}", "other.sls": "b: t.n"}.renderer()
		if states, err := r.Compile([]string{"main"}); (err == nil && len(states) == 1) != accepted {
			t.Errorf("%s: got %d states, %v", name, len(states), err)
		}
	}
}
