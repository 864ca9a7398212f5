package fleet

import (
	"testing"

	"github.com/hakube/hakube/test/hktest"
)

func TestLintNeedsNoMaster(t *testing.T) {
	t.Parallel()
	m := hktest.NewMaster(t)
	m.Write("states/a.sls", "a: test.nop")
	m.Write("pillar/top.sls", "base: {'G@os:Debian': []}")
	m.Run("lint", m.Path("states"), "--pillar-root", m.Path("pillar")).Exits(0, "top.sls:1: note: ", "not confidential")
	m.Write("states/haproxy/init.sls", "mine: test.nop")
	m.Run("lint", m.Path("states")).Exits(0, "haproxy/init.sls: note: it replaces the built-in file")
	m.Write("states/b.sls", "\nb: test.npo")
	m.Run("lint", m.Path("states"), "--out", "json").Exits(1, `"line": 2`, `"severity": "error"`)
	m.Run("lint", m.Path("absent")).Exits(2, "absent")
	m.Run("lint").Exits(2)
}
