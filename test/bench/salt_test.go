package bench

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/hakube/hakube/test/hktest"
)

// saltCommon keeps a daemon to its own folder, and from asking DNS or a cloud's metadata service for grains.
const saltCommon = `root_dir: %s
user: %s
enable_fqdns_grains: false
metadata_server_grains: false
`

func haveSalt(b *testing.B) bool {
	for _, program := range []string{"salt-master", "salt-minion", "salt", "salt-run"} {
		if _, err := exec.LookPath(program); err != nil {
			b.Logf("%s is not on PATH, so there is no comparison", program)
			return false
		}
	}
	return true
}

// startSalt leaves all else at Salt's defaults. It listens on loopback alone.
func startSalt(b *testing.B, size int) rival {
	dir, err := os.MkdirTemp("", "salt") // short, for the sockets in it
	hktest.Check(b, err)
	b.Cleanup(func() { _ = os.RemoveAll(dir) })
	_, publishPort, _ := net.SplitHostPort(hktest.Reserve(b, "127.0.0.1:0"))
	_, returnPort, _ := net.SplitHostPort(hktest.Reserve(b, "127.0.0.1:0"))
	r := rival{states: filepath.Join(dir, "states")}
	config := filepath.Join(dir, "master")
	run := func(program string, args ...string) hktest.Result {
		return hktest.StartCommand(b, exec.Command(program, append([]string{"-c", config, "--out", "json"}, args...)...)).Wait()
	}
	r.master = saltDaemon(b, "master", config, fmt.Sprintf(
		"interface: 127.0.0.1\npublish_port: %s\nret_port: %s\nauto_accept: true\nfile_roots: {base: [%s]}\n", publishPort, returnPort, r.states))
	for i := range size {
		id := fmt.Sprint("minion-", i)
		r.minions = append(r.minions, saltDaemon(b, "minion", filepath.Join(dir, id), fmt.Sprintf("id: %s\nmaster: 127.0.0.1\nmaster_port: %s\n", id, returnPort)))
		if i%10 == 9 || i == size-1 {
			hktest.Await(b, "Salt's "+id, func() error { return hktest.Contains(run("salt", id, "test.ping").Text(), "true") })
		}
	}
	r.ping = func() hktest.Result { return run("salt", "--static", "*", "test.ping") }
	r.orchestrate = func(name string) hktest.Result { return run("salt-run", "state.orchestrate", "orch."+name) }
	hktest.Await(b, "all of Salt's minions", func() error {
		if result := r.ping(); result.Status != 0 || len(hktest.JSON[map[string]any](result)) != size {
			return fmt.Errorf("%s", result.Text())
		}
		return nil
	})
	return r
}

// saltDaemon runs one in a process group of its own, so that its workers end with it.
func saltDaemon(b *testing.B, kind, dir, settings string) *hktest.Process {
	me, err := user.Current()
	hktest.Check(b, err)
	hktest.Check(b, os.Mkdir(dir, 0o700))
	hktest.Check(b, os.WriteFile(filepath.Join(dir, kind), fmt.Appendf(nil, saltCommon+"%s", dir, me.Username, settings), 0o600))
	cmd := exec.Command("salt-"+kind, "-c", dir)
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	daemon := hktest.StartCommand(b, cmd)
	b.Cleanup(func() { _ = syscall.Kill(-daemon.Pid(), syscall.SIGKILL) })
	return daemon
}
