package user

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/accounts"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// compareAccount holds the arguments against /etc/passwd and /etc/group.
func (a *presentArgs) compareAccount(db *accounts.Database, have *accounts.User, d *difference) error {
	if err := a.compareIDs(db, have, d); err != nil {
		return err
	}
	if a.Home != "" && path.Clean(a.Home) != path.Clean(have.Home) {
		d.set("home", a.Home, "-d", a.Home) // the long option differs between the two programs
	}
	if a.Shell != "" && a.Shell != have.Shell {
		d.set("shell", a.Shell, "--shell", a.Shell)
	}
	parts := splitComment(have.Comment)
	for i, wanted := range a.comment() {
		if wanted != nil && *wanted != parts[i] {
			parts[i] = *wanted
			d.changes.Set(commentFields[i], *wanted)
		}
	}
	if parts != splitComment(have.Comment) {
		d.options = append(d.options, "--comment", strings.TrimRight(strings.Join(parts[:4], ",")+","+parts[4], ","))
	}
	groups, err := a.groups(db, have)
	if err == nil && !slices.Equal(groups, db.GroupsOf(a.Name)) {
		d.set("groups", value.Strings(groups), "--groups", strings.Join(groups, ","))
	}
	return err
}

func (a *presentArgs) compareIDs(db *accounts.Database, have *accounts.User, d *difference) error {
	if a.UID != nil {
		if uid := strconv.FormatUint(uint64(*a.UID), 10); uid != have.UID {
			if have.UID != "" && !a.AllowUIDChange {
				return fmt.Errorf("%s has uid %s and may own files; set allow_uid_change to change it", a.Name, have.UID)
			}
			if d.set("uid", int64(*a.UID), "--uid", uid); !a.Unique {
				d.options = append(d.options, "--non-unique")
			}
		}
	}
	if a.GID == "" || a.GID == have.GID {
		return nil
	}
	switch group := db.Group(a.GID); {
	case group == nil:
		return state.Missing("there is no local group %s", a.GID)
	case group.GID == have.GID:
	case have.GID != "" && !a.AllowGIDChange:
		return fmt.Errorf("%s has gid %s and may own files; set allow_gid_change to change it", a.Name, have.GID)
	default:
		d.set("gid", int64(accounts.Number(group.GID)), "--gid", group.GID)
	}
	return nil
}

// groups gives the groups that should list the user. The primary group does so only if it already does.
func (a *presentArgs) groups(db *accounts.Database, have *accounts.User) ([]string, error) {
	var required []string
	if a.Groups != nil {
		required = *a.Groups
	}
	primary := cmp.Or(a.GID, have.GID, a.Name)
	if group := db.Group(primary); group != nil {
		primary = group.Name
	}
	names := db.GroupsOf(a.Name)
	if a.RemoveGroups && (a.Groups != nil || len(a.OptionalGroups) > 0) {
		names = slices.DeleteFunc(names, func(name string) bool { return name != primary })
	}
	for i, name := range slices.Concat(required, a.OptionalGroups) {
		switch group := db.Group(name); {
		case name == primary || group != nil && group.Name == primary:
		case group != nil:
			names = append(names, group.Name)
		case i < len(required):
			return nil, state.Missing("there is no local group %s", name)
		}
	}
	return accounts.Set(names), nil
}
