package hostfile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"syscall"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// Attributes are the mode and owner that a path should have. The zero value asks for nothing.
type Attributes struct {
	// Mode is nil when any mode will do.
	Mode        *schema.Mode
	user, group string
	uid, gid    int
	umask       *schema.Mode
}

// Under gives new files and folders that have no mode the one that umask leaves. nil stands for 022.
func (a Attributes) Under(umask *schema.Mode) Attributes {
	a.umask = umask
	return a
}

// forNew fills in the mode of something new, whose mode would be full without a umask.
func (a Attributes) forNew(full schema.Mode) Attributes {
	return a.or(Attributes{Mode: new(full &^ *cmp.Or(a.umask, new(schema.Mode(0o022))))})
}

// Resolve looks up a user and a group, each a name, a number or "" for any.
func Resolve(mode *schema.Mode, userName, groupName string) (Attributes, error) {
	a := Attributes{Mode: mode, user: userName, group: groupName}
	var err error
	if a.uid, err = lookupID("user", userName); err != nil {
		return a, err
	}
	a.gid, err = lookupID("group", groupName)
	return a, err
}

func lookupID(kind, name string) (int, error) {
	if name == "" || name == "root" {
		return 0, nil
	}
	if id, err := strconv.ParseUint(name, 10, 32); err == nil {
		return int(id), nil
	}
	var err error
	if kind == "user" {
		var account *user.User
		if account, err = user.Lookup(name); err == nil {
			return strconv.Atoi(account.Uid)
		}
	} else {
		var group *user.Group
		if group, err = user.LookupGroup(name); err == nil {
			return strconv.Atoi(group.Gid)
		}
	}
	if errors.As(err, new(user.UnknownUserError)) || errors.As(err, new(user.UnknownGroupError)) {
		return 0, state.Missing("%s %s does not exist", kind, name)
	}
	return 0, err
}

// ModeOf returns the permission, setuid, setgid and sticky bits of a file.
func ModeOf(info fs.FileInfo) *schema.Mode {
	return new(schema.Mode(info.Sys().(*syscall.Stat_t).Mode & 0o7777))
}

// AttributesOf returns the mode and owner that a file has.
func AttributesOf(info fs.FileInfo) Attributes {
	stat := info.Sys().(*syscall.Stat_t)
	uid, gid := int(stat.Uid), int(stat.Gid)
	return Attributes{Mode: ModeOf(info), user: strconv.Itoa(uid), uid: uid, group: strconv.Itoa(gid), gid: gid}
}

// Describe adds to changes what Set would alter in a file; with a nil info, all that is asked for.
func (a Attributes) Describe(info fs.FileInfo, changes *value.Dict) {
	var stat *syscall.Stat_t
	if info != nil {
		stat = info.Sys().(*syscall.Stat_t)
	}
	if a.Mode != nil && (info == nil || (info.Mode()&fs.ModeSymlink == 0 && *a.Mode != *ModeOf(info))) {
		changes.Set("mode", a.Mode.String())
	}
	if a.user != "" && (info == nil || a.uid != int(stat.Uid)) {
		changes.Set("user", a.user)
	}
	if a.group != "" && (info == nil || a.gid != int(stat.Gid)) {
		changes.Set("group", a.group)
	}
}

// Set gives a path the attributes. A symbolic link is not followed, and only gets the owner.
func (a Attributes) Set(path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return err
	}
	has := AttributesOf(info)
	a = a.or(has)
	reowned := a.uid != has.uid || a.gid != has.gid
	if reowned {
		if err := os.Lchown(path, a.uid, a.gid); err != nil {
			return err
		}
	}
	// The mode comes second, since a new owner clears setuid.
	if info.Mode()&fs.ModeSymlink == 0 && (reowned || *a.Mode != *has.Mode) {
		if err := syscall.Chmod(path, uint32(*a.Mode)); err != nil {
			return &fs.PathError{Op: "chmod", Path: path, Err: err}
		}
	}
	return nil
}

// or fills what a leaves open from fallback.
func (a Attributes) or(fallback Attributes) Attributes {
	if a.Mode == nil {
		a.Mode = fallback.Mode
	}
	if a.user == "" {
		a.user, a.uid = fallback.user, fallback.uid
	}
	if a.group == "" {
		a.group, a.gid = fallback.group, fallback.gid
	}
	return a
}

// Owner returns the ids as chown takes them: -1 where any will do.
func (a Attributes) Owner() (uid, gid int) {
	a = a.or(Attributes{uid: -1, gid: -1})
	return a.uid, a.gid
}

// Fits reports whether Set would leave a file as it is.
func (a Attributes) Fits(info fs.FileInfo) bool {
	changes := value.NewDict()
	a.Describe(info, changes)
	return changes.Len() == 0
}
