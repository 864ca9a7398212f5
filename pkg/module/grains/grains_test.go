package grains

import (
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/state/statetest"
	"github.com/hakube/hakube/pkg/value"
)

func TestSetAndDelete(t *testing.T) {
	m := statetest.New(t, Module())
	for _, c := range []struct {
		call, want string
		test       bool
	}{
		{"setval disks [a,b]", "None", true}, {"setval disks [a,b]", "['a', 'b']", false},
		{"delval disks", "['a', 'b']", true}, {"delval disks destructive=True", "None", false},
		{"append disks a", "['a']", false}, {"append disks [a,b]", "['a', 'b']", false}, {"remove disks a", "['a', 'b']", true},
		{"remove disks a", "['b']", false}, {"set disks:sda 1 force=True", "{'sda': 1}", false}, {"setvals {\"disks\":2}", "2", false},
	} {
		words := strings.Fields(c.call)
		m.Env.Test = c.test
		_, err := m.Call(t.Context(), "grains."+words[0], words[1:]...)
		if got, _ := m.Env.Host.Collect("w1").Get("disks"); err != nil || value.Repr(got) != c.want {
			t.Errorf("%+v: got %s, %v", c, value.Repr(got), err)
		}
	}
	if _, err := m.Call(t.Context(), "grains.setval", "roles", "etcd"); !state.Refused(err) {
		t.Errorf("setting roles: %v", err)
	}
}

func TestStates(t *testing.T) {
	m := statetest.New(t, Module())
	for _, c := range [][3]string{
		{"present: [name: 'site:rack', value: 4]", "changed", "{'rack': 4}"},
		{"exists: [name: 'site:rack']", "same", "{'rack': 4}"},
		{"present: [name: site, value: x]", "failed", "{'rack': 4}"},
		{"present: [name: 'site:rack:row', value: 1]", "failed", "{'rack': 4}"},
		{"append: [name: 'site:tags', value: a]", "failed", "{'rack': 4}"},
		{"list_present: [name: site/tags, delimiter: /, value: [a, b]]", "changed", "{'rack': 4, 'tags': ['a', 'b']}"},
		{"list_absent: [name: 'site:tags', value: [a, c]]", "changed", "{'rack': 4, 'tags': ['b']}"},
		{"append: [name: 'site:rack', value: 5]", "failed", "{'rack': 4, 'tags': ['b']}"},
		{"append: [name: 'site:rack', value: 5, convert: true]", "changed", "{'rack': [4, 5], 'tags': ['b']}"},
		{"absent: [name: 'site:rack']", "failed", "{'rack': [4, 5], 'tags': ['b']}"},
		{"absent: [name: 'site:rack', force: true]", "changed", "{'rack': None, 'tags': ['b']}"},
		{"absent: [name: 'site:rack', destructive: true]", "changed", "{'tags': ['b']}"},
		{"absent: [name: site, destructive: true, force: true]", "changed", "None"},
		{"exists: [name: site]", "failed", "None"},
		{"absent: [name: kernel, destructive: true]", "failed", "None"},
	} {
		text, want := "s:\n  grains."+c[0], "s="+c[1]
		if c[1] == "changed" {
			m.Apply(text, "s=would", "test=True")
			m.Apply(text, want)
			want = "s=same"
		}
		m.Apply(text, want)
		if got, _ := m.Env.Host.Collect("w1").Get("site"); value.Repr(got) != c[2] {
			t.Errorf("after %s the grain is %s", c[0], value.Repr(got))
		}
	}
	m.Refuse("roles:\n  grains.list_present: [value: etcd]", "hkmaster role add")
	m.Env.Grains = value.DictOf("roles", value.NewList("etcd"))
	m.Apply("roles: grains.exists", "roles=same")
}
