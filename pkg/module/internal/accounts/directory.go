package accounts

import (
	"context"
	"errors"
	"os/exec"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/tool"
)

// FindUser is User, but also asks the machine's other sources of accounts, such as LDAP.
func (db *Database) FindUser(ctx context.Context, name string) (*User, error) {
	if local := db.User(name); local != nil {
		return local, nil
	}
	f, err := getent(ctx, "passwd", name, 7)
	if f == nil {
		return nil, err
	}
	return new(userOf(f)), nil
}

// FindGroup is to Group what FindUser is to User.
func (db *Database) FindGroup(ctx context.Context, nameOrID string) (*Group, error) {
	if local := db.Group(nameOrID); local != nil {
		return local, nil
	}
	f, err := getent(ctx, "group", nameOrID, 4)
	if f == nil {
		return nil, err
	}
	return new(groupOf(f)), nil
}

func getent(ctx context.Context, table, key string, width int) ([]string, error) {
	const notFound = 2
	text, err := tool.Run(ctx, "getent", "--", table, key)
	if tool.Status(err) == notFound || errors.Is(err, exec.ErrNotFound) {
		return nil, nil
	}
	if fields := strings.Split(strings.TrimSuffix(text, "\n"), ":"); err == nil && len(fields) == width {
		return fields, nil
	}
	return nil, err
}

// Number reads a uid or gid, and gives -1 for what is none.
func Number(id string) int {
	n, err := strconv.ParseUint(id, 10, 32)
	if err != nil {
		return -1
	}
	return int(n)
}
