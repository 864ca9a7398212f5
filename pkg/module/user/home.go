package user

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/hakube/hakube/pkg/module/internal/accounts"
	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/schema"
)

// noHome is the home of Debian's users that are to have none.
const noHome = "/nonexistent"

// missingHome gives the home folder that is to be made, or "".
func (m machine) missingHome(args *presentArgs, have *accounts.User) string {
	home := path.Clean(cmp.Or(args.Home, have.Home))
	if _, err := fs.Stat(m.root, path.Join(".", home)); args.CreateHome && path.IsAbs(home) && home != noHome && errors.Is(err, fs.ErrNotExist) {
		return home
	}
	return ""
}

func (m machine) makeHome(name string) error {
	db, err := accounts.Read(m.root)
	if err != nil {
		return err
	}
	user := db.User(name)
	if user == nil {
		return fmt.Errorf("there is no user %s", name)
	}
	owned, err := hostfile.Resolve(new(schema.Mode(0o750)), user.UID, user.GID)
	if err != nil {
		return err
	}
	return hostfile.MakeDirs(user.Home, owned)
}
