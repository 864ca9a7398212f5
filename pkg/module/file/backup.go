package file

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// backupPlace tells whether replaced content is kept in the minion's folder.
type backupPlace bool

// UnmarshalValue implements schema.Unmarshaler.
func (b *backupPlace) UnmarshalValue(v value.Value, _ value.Origin) error {
	if *b = v == "minion"; !bool(*b) && value.Truthy(v) {
		return errors.New("must be minion or false")
	}
	return nil
}

func (b backupPlace) supported(env *state.Env) error {
	if b && env.DataDir == "" {
		return schema.Problems{{Key: "backup", Message: "needs the minion's folder; create it, or name one with --data-dir"}}
	}
	return nil
}

func (b backupPlace) pathFor(env *state.Env, path string) string {
	if !b {
		return ""
	}
	return filepath.Join(env.DataDir, "file_backup", filepath.Clean(path)+time.Now().UTC().Format("_2006-01-02T15:04:05.000000Z"))
}

// moveAside renames what is in the way at path to backup, which may be relative to path's folder.
func moveAside(path, backup string, force bool) (func(context.Context) error, error) {
	if !filepath.IsAbs(backup) {
		backup = filepath.Join(filepath.Dir(path), backup)
	}
	if overlap(path, backup) {
		return nil, errors.New("backupname and name must not lie within one another")
	}
	info, err := lstat(backup)
	if info != nil && !force {
		err = fmt.Errorf("%s is in the way, and so is the backup %s; set force to replace the backup", path, backup)
	}
	return func(context.Context) error { return displace(path, backup) }, err
}

func overlap(a, b string) bool {
	a, b = filepath.Clean(a)+"/", filepath.Clean(b)+"/"
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) || a == "//" || b == "//"
}
