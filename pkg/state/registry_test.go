package state_test

import (
	"testing"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/state/statetest"
	"github.com/hakube/hakube/pkg/value"
)

func TestFunctionsThatOnlyShow(t *testing.T) {
	m := newMinion(t)
	m.Source("top.sls", "base: {'web*': [main]}")
	m.Source("main.sls", "b: {test.nop: [require: [a]]}\na: {file.managed: [name: '@DIR@/a', mode: 600]}")
	for _, c := range []struct {
		call []string
		want string
	}{
		{[]string{"state.check"}, "2"},
		{[]string{"state.show_top"}, "{'base': ['main']}"},
		{[]string{"state.show_sls", "main"}, "'test': [{'name': 'b'}, {'require': [{'file': 'a'}]}, 'nop']"},
		{[]string{"state.show_lowstate"}, "[{'state': 'file', 'fun': 'managed', '__id__': 'a'"},
		{[]string{"sys.list_functions", "pillar"}, "'pillar.get'"},
		{[]string{"sys.list_state_functions", "cmd.*"}, "['cmd.run', 'cmd.script', 'cmd.wait', 'cmd.wait_script', 'cmd.watch']"},
		{[]string{"sys.doc", "cmd.run"}, "cmd (command, required): The shell command."},
		{[]string{"sys.state_doc", "file.managed"}, "replace (boolean, default true)"},
		{[]string{"test.arg", "1", "k=[a]"}, "{'args': [1], 'kwargs': {'k': ['a']}}"},
	} {
		result, err := m.Call(t.Context(), c.call[0], c.call[1:]...)
		if err != nil || !result.OK || !m.Registry.ReadOnly(c.call[0]) {
			t.Fatalf("%q: %v", c.call, err)
		}
		statetest.Contains(t, value.Repr(result.Value), c.want)
	}
	m.WantPaths()
}

func TestOnlyKnownQueriesAreReadOnly(t *testing.T) {
	r := newMinion(t).Registry
	for function, want := range map[string]bool{"pillar.get": true, "cmd.run": false, "state.apply": false, "no.such": false} {
		if r.ReadOnly(function) != want {
			t.Errorf("%s: want %t", function, want)
		}
	}
}

func TestBadCallsAreRefused(t *testing.T) {
	m := newMinion(t)
	m.Source("top.sls", "base: {'*': [main]}")
	m.Source("main.sls", "wanted: {file.managed: [name: '@DIR@/a']}")
	for want, call := range map[string][]string{
		"test.ping":            {"test.pign"},
		"too many arguments":   {"test.ping", "x"},
		"tset":                 {"state.apply", "main", "tset=True"},
		"only base exists":     {"state.apply", "main", "saltenv=dev"},
		"names is empty":       {"state.apply", "[]"},
		"an SLS name is empty": {"state.apply", ""},
		"wanted":               {"state.sls_id", "wantd", "main"},
		"MODULE.FUNCTION":      {"state.single", "managed", "name=x"},
		"nothing is named":     {"sys.doc", "nowhere"},
	} {
		_, err := m.Call(t.Context(), call[0], call[1:]...)
		if !state.Refused(err) {
			t.Fatalf("%q: got %v", call, err)
		}
		statetest.Contains(t, err.Error(), want)
	}
	m.WantPaths()
}
