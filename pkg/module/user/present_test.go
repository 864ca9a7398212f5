package user

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
)

func TestPresentPlans(t *testing.T) {
	m := machine{fstest.MapFS{
		"etc/passwd":  {Data: []byte("ann:x:1000:1000:Ann,room 1:/home/ann:/bin/sh\n")},
		"etc/group":   {Data: []byte("ann:x:1000:\nadm:x:4:ann\nops:x:5:\n")},
		"etc/shadow":  {Data: []byte("ann:$6$a:1:0:9:7:::\n")},
		"home/ann/.x": {},
	}}
	for words, want := range map[string]string{
		"ann uid=1000 gid=ann fullname=Ann home=/home/ann/ shell=/bin/sh password=$6$a groups=[adm] optional_groups=[none]": "{}",

		"ann":                                  "{}",
		"ann groups=[]":                        "{'groups': []}",
		"ann groups=[ops]":                     "{'groups': ['ops']}",
		"ann groups=[ops] remove_groups=false": "{'groups': ['adm', 'ops']}",
		"ann password=$6$b":                    "{'password': 'XXX-REDACTED-XXX'}",
		"ann uid=5 allow_uid_change=true":      "{'uid': 5}",
		"bob gid=ops":                          "{'name': 'bob', 'gid': 5}",
		"ann groups=[ann,adm] maxdays=9 expire=-1 password_lock=false": "{}",
		"ann password=$6$b enforce_password=false":                     "{}",
		"ann password=$6$a password_lock=true":                         "{'password_lock': True}",
		"ann optional_groups=[ops]":                                    "{'groups': ['ops']}",
		"ann roomnumber=2 other=a,b":                                   "{'roomnumber': '2', 'other': 'a,b'}",
		"ann mindays=1 inactdays=-1":                                   "{'mindays': 1}",
		"ann home=/srv/ann":                                            "{'home': '/srv/ann'}",
		"ann expire=0":                                                 "must not be 0",
		"ann workphone=1,2":                                            "workphone must hold no",
		"ann uid=5":                                                    "set allow_uid_change",
		"ann gid=ops":                                                  "set allow_gid_change",
		"ann groups=[none]":                                            "no local group none",
		"ann shell=sh":                                                 "absolute path",
		"ann password=a:b":                                             "must be a hash",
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

// The hashes are those of "openssl passwd -6".
func TestPlainPasswords(t *testing.T) {
	for password, hash := range map[string]string{
		"Hello world!":             "$6$saltstring$svn8UoSVapNtMuq1ukKS4tPQd8iKwSMHWjl/O817G3uBnIFNjnQJuesI68u4OTLiBFdcbYEdFCoEOfaS35inz1",
		strings.Repeat("long", 20): "$6$rounds=1400$anotherlongsalts$CDc8BA9cF3tqfA67nLAm8EWvI55/hYUlBbBNyhsYJKcr9lPzREkGWbeRY2mXe1lnIB0LX2QAPIPqeIKbtawUA.",
	} {
		if got := hashOf(password, hash); got != hash {
			t.Errorf("%s is replaced by %s", hash, got)
		}
		if fresh := hashOf("other", hash); fresh == hash || hashOf("other", fresh) != fresh {
			t.Errorf("another password gives %s", fresh)
		}
	}
}

func TestNoCommandLineHoldsAPassword(t *testing.T) {
	root := fstest.MapFS{"etc/shadow": {Data: []byte("ann:!:1::::::\n")}}
	d := &difference{changes: value.NewDict()}
	args := passwordArgs{Password: "$6$secret", Lock: new(true), Date: new(int32(1))}
	if err := args.compare(root, "ann", d); err != nil || len(d.later) != 2 {
		t.Fatalf("got %v, %v", d.later, err)
	}
	if got := fmt.Sprint(d.later[0].Args, d.later[1].Args, value.Repr(d.changes)); got != "[--encrypted] [--lastday=1 ann]{'password': 'XXX-REDACTED-XXX'}" {
		t.Errorf("got %s", got)
	}
	if d.later[0].Input != "ann:!$6$secret\n" {
		t.Errorf("chpasswd reads %q", d.later[0].Input)
	}
	if got := (&passwordArgs{Lock: new(false)}).field("!"); got != "!" {
		t.Errorf("unlocking no password gives %q", got)
	}
}

func TestInfo(t *testing.T) {
	m := machine{fstest.MapFS{
		"etc/passwd": {Data: []byte("ann:x:1000:100:Ann,1,2,3,a,b:/home/ann:/bin/sh\n")},
		"etc/group":  {Data: []byte("users:x:100:\nadm:x:4:ann\n")},
	}}
	const want = "{'gid': 100, 'groups': ['adm', 'users'], 'home': '/home/ann', 'name': 'ann', 'passwd': 'x', 'shell': '/bin/sh', 'uid': 1000, " +
		"'fullname': 'Ann', 'roomnumber': '1', 'workphone': '2', 'homephone': '3', 'other': 'a,b'}"
	if got, err := m.info(t.Context(), nil, &nameArgs{"ann"}); err != nil || value.Repr(got) != want {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
	// This root has no such user, but the machine's getent knows one.
	if got, err := m.listGroups(t.Context(), nil, &nameArgs{"root"}); err != nil || !strings.Contains(value.Repr(got), "'root'") {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
}
