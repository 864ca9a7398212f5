package kmod

import (
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/hakube/hakube/pkg/state"
)

func root() fstest.MapFS {
	return fstest.MapFS{
		"sys/module/ip_vs_rr/initstate":   {},
		"sys/module/vxlan/version":        {},
		"proc/sys/net/bridge/x":           {},
		"proc/filesystems":                {Data: []byte("\text4\nnodev\toverlay\n")},
		"proc/sys/kernel/osrelease":       {Data: []byte("6.1\n")},
		"lib/modules/6.1/modules.builtin": {Data: []byte("kernel/drivers/md/dm-mod.ko\n")},
		bootList:                          {Data: []byte("\ufeffip-vs-rr\r\ngone")},
	}
}

func TestFind(t *testing.T) {
	for name, want := range map[string]presence{
		"ip-vs-rr": loaded, "vxlan": builtIn, "br_netfilter": builtIn, "overlay": builtIn, "dm_mod": builtIn,
		"ip_vs": missing, "nodev": missing, "mod": missing,
	} {
		if got := find(root(), name); got != want {
			t.Errorf("find(%s) = %d, want %d", name, got, want)
		}
	}
}

func TestBootList(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, root()); err != nil {
		t.Fatal(err)
	}
	m, env := machine(dir), &state.Env{}
	check := func(plan *state.Plan, err error) bool {
		t.Helper()
		if err == nil && plan.Apply != nil {
			err = plan.Apply(t.Context())
		}
		if err != nil {
			t.Fatal(err)
		}
		return plan.Apply != nil
	}
	for _, want := range []bool{true, false} {
		added := check(m.present(t.Context(), env, &modArgs{Mods: []string{"ip_vs_rr", "overlay"}, Persist: true}))
		removed := check(m.absent(t.Context(), env, &absentArgs{modArgs{Name: "gone", Persist: true}, true}))
		if added != want || removed != want {
			t.Errorf("changes: %t and %t, want %t", added, removed, want)
		}
	}
	if got, _ := os.ReadFile(filepath.Join(dir, bootList)); string(got) != "ip-vs-rr\n#gone\noverlay\n" {
		t.Errorf("the list holds %q", got)
	}
	if _, err := m.absent(t.Context(), env, &absentArgs{modArgs: modArgs{Name: "overlay"}}); err == nil {
		t.Error("a built-in module counts as removable")
	}
}
