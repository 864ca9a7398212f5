package manager

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestTheDatabaseIsReadAgainOnlyAfterAChange(t *testing.T) {
	dir := standIn(t, `echo $1 >>calls; [ $1 != --eval ] || echo x86_64 /rpm`)
	root, memory := fstest.MapFS{"rpm/rpmdb.sqlite": {Data: []byte("1")}}, new(Memory)
	for _, step := range []struct{ file, content, calls string }{
		{"rpm/rpmdb.sqlite-shm", "read", "--eval --query"},
		{"rpm/rpmdb.sqlite-wal", "", "--eval --query"},
		{"rpm/rpmdb.sqlite-wal", "written", "--eval --query --query"},
		{"etc/zypp/locks", "solvable_name: a", "--eval --query --query --query"},
	} {
		root[step.file] = &fstest.MapFile{Data: []byte(step.content)}
		_, err := New(Zypper, Machine{Root: root, Memory: memory}).Inventory(t.Context())
		if got := strings.Join(strings.Fields(contents(dir, "calls")), " "); err != nil || got != step.calls {
			t.Errorf("after %s: ran %s, %v", step.file, got, err)
		}
	}
}

func TestZypperRunsAgainOnceItHasUpgradedItself(t *testing.T) {
	dir := standIn(t, `case "$*" in *--download-only*) exit;; esac; [ -e calls ] || { echo first >calls; exit 103; }; echo second >>calls; exit 102`)
	if err := (zypper{}).Upgrade(t.Context(), Options{}); err != nil || contents(dir, "calls") != "first\nsecond" {
		t.Errorf("%v, after:\n%s", err, contents(dir, "calls"))
	}
}

func TestDnfGetsTheProxyAndItsAuthority(t *testing.T) {
	dir := standIn(t, `for word; do case $word in *sslcacert=*) cat ${word##*=} >seen;; esac; done; echo $https_proxy >>seen`)
	root := fstest.MapFS{"etc/pki/tls/certs/ca-bundle.crt": {Data: []byte("SYSTEM")}}
	m := New(Dnf, Machine{Root: root, CA: "PROXY", Env: []string{"https_proxy=http://p.test"}})
	if err := m.Refresh(t.Context(), false, Options{}); err != nil || contents(dir, "seen") != "SYSTEM\nPROXY\nhttp://p.test" {
		t.Errorf("dnf read %q: %v", contents(dir, "seen"), err)
	}
}
