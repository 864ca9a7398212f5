package minion

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyACloneLeavesItsIdentity(t *testing.T) {
	original := machine{"id", "uuid", "image"}
	for name, c := range map[string]struct {
		here            machine
		id              string
		pending, leaves bool
	}{
		"the same machine":            {here: original},
		"renamed":                     {here: machine{"id", "uuid", "web"}},
		"a new board":                 {here: machine{"id", "other", "image"}},
		"restored to other hardware":  {here: machine{"other", "other", "image"}},
		"renamed, its marks unread":   {here: machine{"", "", "web"}},
		"changed, but its id is set":  {here: machine{"other", "other", "web"}, id: "n1"},
		"changed, and named its id":   {here: machine{"other", "other", "n1"}},
		"not enrolled, and the same":  {here: original, pending: true},
		"a clone":                     {here: machine{"other", "", "web"}, leaves: true},
		"a clone with the machine id": {here: machine{"id", "other", "web"}, leaves: true},
		"a clone with an id set":      {here: machine{"other", "uuid", "image"}, id: "web", leaves: true},
		"a clone, before enrolment":   {here: machine{"other", "uuid", "image"}, pending: true, leaves: true},
	} {
		m := &minion{config: Config{ID: c.id}, folder: folder(t.TempDir()), log: slog.New(slog.DiscardHandler)}
		have := identity{ID: "n1", Master: "pin", Certificate: "certificate"}
		if c.pending {
			have = identity{Master: "pin"}
		}
		key := must(m.folder.ensureKey(keyFile))
		for _, err := range []error{m.folder.writeIdentity(have), m.leaveIfCloned(original), m.leaveIfCloned(c.here), m.leaveIfCloned(c.here)} {
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
		}
		holder, former := m.folder, must(filepath.Glob(m.folder.path("former", "*")))
		if c.leaves && len(former) == 1 {
			holder = folder(former[0])
			if _, err := os.Stat(m.folder.path(keyFile)); err == nil || must(m.folder.readIdentity()) != (identity{Master: "pin"}) {
				t.Errorf("%s: it keeps more than the master's pin", name)
			}
		} else if c.leaves || len(former) > 0 {
			t.Errorf("%s: set aside %q", name, former)
		}
		if must(holder.readIdentity()) != have || !key.Equal(must(holder.readKey(keyFile))) {
			t.Errorf("%s: the identity is not whole in %s", name, holder)
		}
	}
}
