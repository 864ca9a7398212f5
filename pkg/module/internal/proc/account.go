package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"

	"github.com/hakube/hakube/pkg/state"
)

// Account finds a user by name or number, or the caller for "".
func Account(name string) (*user.User, error) {
	if name == "" {
		return user.Current()
	}
	account, err := user.Lookup(name)
	if errors.As(err, new(user.UnknownUserError)) {
		if account, err = user.LookupId(name); err != nil {
			return nil, state.Missing("user %s does not exist", name)
		}
	}
	return account, err
}

// runAs gives cmd the identity, groups and home of an account.
func runAs(cmd *exec.Cmd, name, groupName string) error {
	account, err := Account(name)
	if err != nil {
		return err
	}
	name = account.Username
	cmd.Env = append(cmd.Env, "HOME="+account.HomeDir, "USER="+name, "LOGNAME="+name)
	primary := account.Gid
	if groupName != "" {
		group, err := user.LookupGroup(groupName)
		if errors.As(err, new(user.UnknownGroupError)) {
			return state.Missing("group %s does not exist", groupName)
		} else if err != nil {
			return err
		}
		primary = group.Gid
	}
	if account.Uid == strconv.Itoa(os.Geteuid()) && primary == account.Gid {
		return nil
	}
	groups, err := account.GroupIds()
	if err != nil {
		return fmt.Errorf("groups of %s: %w", name, err)
	}
	var ids []uint32
	for _, text := range append([]string{account.Uid, primary}, groups...) {
		id, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return fmt.Errorf("ids of %s: %w", name, err)
		}
		ids = append(ids, uint32(id))
	}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: ids[0], Gid: ids[1], Groups: ids[2:]}
	return nil
}
