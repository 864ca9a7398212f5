package file

import (
	"context"
	"io/fs"
	"os"
	"os/user"
	"strconv"
	"syscall"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

func ownerFunctions() []state.Function {
	uid := func(info fs.FileInfo) int64 { return int64(info.Sys().(*syscall.Stat_t).Uid) }
	gid := func(info fs.FileInfo) int64 { return int64(info.Sys().(*syscall.Stat_t).Gid) }
	return []state.Function{
		inspect("file.get_mode", "Return the mode of a path, as in 0644.", func(info fs.FileInfo) value.Value {
			return hostfile.ModeOf(info).String()
		}),
		inspect("file.get_uid", "Return the number of a path's owner.", func(info fs.FileInfo) value.Value { return uid(info) }),
		inspect("file.get_gid", "Return the number of its group.", func(info fs.FileInfo) value.Value { return gid(info) }),
		inspect("file.get_user", "Return the name of a path's owner.", func(info fs.FileInfo) value.Value { return userName(uid(info)) }),
		inspect("file.get_group", "Return the name of its group.", func(info fs.FileInfo) value.Value { return groupName(gid(info)) }),
		inspect("file.stats", "Return the type, size, mode, owner and times of a path.", func(info fs.FileInfo) value.Value {
			stat := info.Sys().(*syscall.Stat_t)
			seconds := func(t syscall.Timespec) float64 { return float64(t.Nano()) / 1e9 }
			return value.DictOf(
				"type", kinds[info.Mode().Type()], "size", info.Size(), "mode", hostfile.ModeOf(info).String(), "inode", int64(stat.Ino),
				"uid", uid(info), "gid", gid(info), "user", userName(uid(info)), "group", groupName(gid(info)),
				"atime", seconds(stat.Atim), "mtime", seconds(stat.Mtim), "ctime", seconds(stat.Ctim),
			)
		}),
		state.Query("file.user_to_uid", "Return a user's number, or an empty string.", userNumber),
		state.Query("file.group_to_gid", "Return a group's number, or an empty string.", groupNumber),
	}
}

var kinds = map[fs.FileMode]string{
	0: "file", fs.ModeDir: "dir", fs.ModeSymlink: "link", fs.ModeNamedPipe: "pipe", fs.ModeSocket: "socket",
	fs.ModeDevice: "block", fs.ModeDevice | fs.ModeCharDevice: "char",
}

type inspectArgs struct {
	lookArgs
	Follow bool `arg:"follow_symlinks" default:"true" doc:"false looks at a link itself."`
}

func inspect(name, doc string, answer func(fs.FileInfo) value.Value) state.Function {
	return state.Query(name, doc, func(_ context.Context, _ *state.Env, a *inspectArgs) (value.Value, error) {
		stat := os.Lstat
		if a.Follow {
			stat = os.Stat
		}
		info, err := stat(a.Path)
		if err != nil {
			return nil, err
		}
		return answer(info), nil
	})
}

// userName returns the number itself if it has no name.
func userName(uid int64) value.Value {
	if account, err := user.LookupId(strconv.FormatInt(uid, 10)); err == nil {
		return account.Username
	}
	return uid
}

func groupName(gid int64) value.Value {
	if group, err := user.LookupGroupId(strconv.FormatInt(gid, 10)); err == nil {
		return group.Name
	}
	return gid
}

type userArgs struct {
	User string `arg:"user,required" doc:"The name."`
}

func userNumber(_ context.Context, _ *state.Env, a *userArgs) (value.Value, error) {
	found, err := hostfile.Resolve(nil, a.User, "")
	uid, _ := found.Owner()
	return numberOrEmpty(uid, err)
}

type groupArgs struct {
	Group string `arg:"group,required" doc:"The name."`
}

func groupNumber(_ context.Context, _ *state.Env, a *groupArgs) (value.Value, error) {
	found, err := hostfile.Resolve(nil, "", a.Group)
	_, gid := found.Owner()
	return numberOrEmpty(gid, err)
}

func numberOrEmpty(id int, err error) (value.Value, error) {
	if err != nil || id < 0 {
		return "", unlessMissing(err, true)
	}
	return int64(id), nil
}
