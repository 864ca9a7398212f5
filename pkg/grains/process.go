package grains

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

// addProcess describes the minion itself. Formulas choose their syntax and their packages by the versions of Salt and
// of Python, so it gives those of the Salt whose behaviour it follows.
func addProcess(grains *value.Dict, root fs.FS) {
	uid, gid, path := os.Geteuid(), os.Getegid(), os.Getenv("PATH")
	value.Merge(grains, value.DictOf(
		"uid", int64(uid), "username", nameOf(read(root, "etc/passwd"), uid),
		"gid", int64(gid), "groupname", nameOf(read(root, "etc/group"), gid),
		"shell", cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "path", path, "systempath", value.Strings(filepath.SplitList(path)),
		"saltversion", "3006.0", "saltversioninfo", value.NewList(int64(3006), int64(0)),
		"pythonversion", value.NewList(int64(3), int64(11), int64(2), "final", int64(0)),
	))
}

// nameOf finds an id in the text of the passwd or group file. One that is not there gives its number.
func nameOf(table string, id int) string {
	number := strconv.Itoa(id)
	for line := range strings.Lines(table) {
		if fields := strings.SplitN(line, ":", 4); len(fields) == 4 && fields[2] == number {
			return fields[0]
		}
	}
	return number
}
