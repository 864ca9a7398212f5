package sshrun

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Invoker names the user who started this very program with sudo, since the keys and the configuration that they
// mean are their own. It is empty otherwise, as in a shell of root's.
func Invoker() string {
	program, _, _ := strings.Cut(os.Getenv("SUDO_COMMAND"), " ")
	if os.Geteuid() != 0 || filepath.Base(program) != filepath.Base(os.Args[0]) {
		return ""
	}
	return os.Getenv("SUDO_USER")
}

// runAs makes cmd run as the named user, if there is a name.
func runAs(cmd *exec.Cmd, name string) error {
	if name == "" {
		return nil
	}
	account, err := user.Lookup(name)
	if err != nil && name == os.Getenv("SUDO_USER") {
		// A user of a directory service is not in /etc/passwd. ssh finds the home folder itself.
		account, err = &user.User{Username: name, Uid: os.Getenv("SUDO_UID"), Gid: os.Getenv("SUDO_GID"), HomeDir: os.Getenv("SUDO_HOME")}, nil
	}
	if err != nil {
		return fmt.Errorf("running ssh as %s: %w", name, err)
	}
	if account.Uid == strconv.Itoa(os.Geteuid()) {
		return nil
	}
	groups, _ := account.GroupIds()
	var ids []uint32
	for _, text := range append([]string{account.Uid, account.Gid}, groups...) {
		id, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			return fmt.Errorf("running ssh as %s: %w", name, err)
		}
		ids = append(ids, uint32(id))
	}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: ids[0], Gid: ids[1], Groups: ids[2:]}
	cmd.Env = append(cmd.Env, "USER="+name, "LOGNAME="+name)
	if account.HomeDir != "" {
		cmd.Env = append(cmd.Env, "HOME="+account.HomeDir)
	}
	return nil
}
