package jinja_test

import (
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/jinja"
	"github.com/hakube/hakube/pkg/value"
)

func TestLimits(t *testing.T) {
	env := envOf(map[string]string{"a": "{% import 'a' as a %}", "e": "{% extends 'e' %}"})
	env.Globals = value.DictOf("host", jinja.Func(func([]value.Value, *value.Dict) (value.Value, error) { return true, nil }))
	const (
		cycle    = "{% set x = [] %}{% do x.append(x) %}"
		doubling = "{% set n = namespace(x=[]) %}{% for i in range(90) %}{% set n.x = [n.x, n.x] %}{% endfor %}"
		big      = "{% set big = 'a' * 1000000 %}"
		steps    = "more than 10000000 steps"
		size     = "larger than 16 MiB"
		nested   = "nested more than"
	)
	for template, want := range map[string]string{
		"{% for a in range(100000) %}{% do range(100000) %}{% endfor %}": steps,
		"{{ range(100001) }}":                                               "more than 100000 numbers",
		"{{ [0] * 10 ** 18 }}":                                              steps,
		"{{ 'ab' * 10 ** 18 }}":                                             size,
		"{{ 9 ** 99 }}":                                                     "64 bits",
		"{{ 9223372036854775807 + 1 }}":                                     "64 bits",
		"{{ '%99999999999999999999s' % 1 }}":                                size,
		"{{ '{:999999999}'.format(1) }}":                                    size,
		"{{ 'a'|center(10 ** 12) }}":                                        size,
		"{{ [1]|json(indent=10 ** 12) }}":                                   size,
		"{{ [1]|slice(10 ** 12) }}":                                         steps,
		big + "{{ big|replace('a', big) }}":                                 size,
		"{{ (('ab' * 40) ~ '!')|regex_search('^(\\\\w+ ?)*\\\\1$') }}":      "backtracks too much",
		"{% set x = [1] %}{% for i in x %}{% do x.append(i) %}{% endfor %}": steps,
		"{{ range(99)|permutations }}":                                      steps,
		"{{ range(9)|product(repeat=10 ** 9) }}":                            "0 to 200 items",
		"{{ '10.0.0.0/8'|network_hosts }}":                                  "2 ** 16 addresses",
		"{{ (10 ** 12)|random_str }}":                                       size,
		"{{ '\t'.expandtabs(10 ** 12) }}":                                   size,
		cycle + "{{ x|pprint }}":                                            nested,
		big + "{{ big[:99]|regex_replace('a', big) }}":                      "more than 16 MiB",
		big + "{{ range(99)|join(big) }}":                                   size,
		big + "{{ [big] * 99 }}":                                            size,
		big + "{% for i in range(99) %}{{ big }}{% endfor %}":               size,
		cycle + "{{ x }}":                                                   nested,
		cycle + "{{ x == [x] }}":                                            nested,
		cycle + "{{ x|json }}":                                              nested,
		cycle + "{{ x|yaml(false) }}":                                       nested,
		cycle + "{{ x|flatten }}":                                           nested,
		cycle + "{{ host(x) }}":                                             nested,
		doubling + "{{ host(n.x) }}":                                        steps,
		"{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}":                   nested,
		"{% for i in [1] recursive %}{{ loop([1]) }}{% endfor %}":           nested,
		"{% block b %}{{ self.b() }}{% endblock %}":                         nested,
		"{% import 'a' as a %}":                                             nested,
		"{% extends 'e' %}":                                                 nested,
		"{{ " + strings.Repeat("(", 9999) + " }}":                           nested,
		"{{ " + strings.Repeat("-", 9999) + "1 }}":                          nested,
		"{{ " + strings.Repeat("not ", 9999) + "1 }}":                       nested,
		"{{ 1" + strings.Repeat("+1", 9999) + " }}":                         nested,
		"{{ 1" + strings.Repeat("|abs", 9999) + " }}":                       nested,
		"{{ a" + strings.Repeat(".a", 9999) + " }}":                         nested,
		strings.Repeat("{% if 1 %}", 9999):                                  nested,
		strings.Repeat(" ", 16<<20+1):                                       size,
	} {
		_, err := env.Render("t", []byte(template), nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s\n got %v\nwant %s", template, err, want)
		}
	}
}
