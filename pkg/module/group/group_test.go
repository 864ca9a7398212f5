package group

import (
	"errors"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

func TestPresentPlans(t *testing.T) {
	m := machine{fstest.MapFS{
		"etc/passwd": {Data: []byte("ann:x:1:1::/:/bin/sh\nbob:x:2:2::/:/bin/sh\n")},
		"etc/group":  {Data: []byte("adm:x:4:ann\n")},
	}}
	for words, want := range map[string]string{
		"adm gid=4 addusers=[ann] delusers=[bob]": "{}",
		"adm members=[]":                    "{'members': []}",
		"adm addusers=[bob]":                "{'members': ['ann', 'bob']}",
		"ops gid=5":                         "{'name': 'ops', 'gid': 5}",
		"ops gid=4":                         "belongs to the group adm",
		"adm members=[eve]":                 "no user eve",
		"ops gid=4 non_unique=true":         "{'name': 'ops', 'gid': 4}",
		"adm members=[ann] delusers=[bob]":  "cannot be combined",
		"adm addusers=[bob] delusers=[bob]": "in both",
	} {
		var args presentArgs
		positional, named, err := sls.ParseArgs(strings.Fields(words))
		var got string
		if err = errors.Join(err, schema.DecodeCall(positional, named, &args)); err != nil {
			got = err.Error()
		} else if plan, err := m.present(t.Context(), nil, &args); err != nil {
			got = err.Error()
		} else if got = "{}"; plan.Apply != nil {
			got = value.Repr(plan.Changes)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", words, got, want)
		}
	}
}
