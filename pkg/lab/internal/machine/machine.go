// Package machine runs one lab host: systemd in a runc container, on an overlay
// that outlives its boots, under a supervisor that plays the firmware.
//
// A machine's folder holds:
//
//	disk/, work/           the overlay's upper layer and work folder
//	root/                  the overlay, mounted in the supervisor's namespace alone
//	volumes/               folders that may not lie on an overlay
//	vdb                    the content of the second disk, if it has one
//	config.json, init.pid  runc's bundle, and the first process of this boot
//	supervisor.lock        locked while the supervisor lives
//	partitioned            present while it is cut off: from all, or from the hosts whose numbers are its bytes
//	console.log            what runc, the supervisor and the first process printed
package machine

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	specs "github.com/opencontainers/runtime-spec/specs-go"

	"github.com/hakube/hakube/pkg/lab/internal/files"
	"github.com/hakube/hakube/pkg/lab/internal/network"
	"github.com/hakube/hakube/pkg/lab/internal/tool"
)

// Machine describes a host. It holds no state: that is all in Dir.
type Machine struct {
	Name string
	Dir  string
	// Cgroup is the name of its cgroup, unique on the real machine.
	Cgroup string
	// Layers are the read-only folders beneath its disk, topmost first.
	Layers []string
	// Shares maps a path in the machine to a real folder shown there read-only.
	Shares map[string]string
	// SecondDisk labels the loop device that it has as /dev/vdb. Empty means none.
	SecondDisk string
	Port       network.Port
}

// Create makes the machine's disk, with its name and identity.
func (m Machine) Create() error {
	for _, dir := range []string{"disk", "work", "root", "volumes/containerd", "volumes/kubelet"} {
		if err := os.MkdirAll(m.path(dir), 0o755); err != nil {
			return err
		}
	}
	var id [16]byte
	_, _ = rand.Read(id[:])
	for path, text := range map[string]string{
		"etc/hostname":    m.Name + "\n",
		"etc/machine-id":  fmt.Sprintf("%x\n", id),
		"etc/hosts":       "127.0.0.1\tlocalhost\n::1\tlocalhost\n127.0.1.1\t" + m.Name + "\n",
		"etc/resolv.conf": fmt.Sprintf("nameserver %s\n", network.Gateway()),
	} {
		if err := files.Write(filepath.Join(m.path("disk"), path), []byte(text)); err != nil {
			return err
		}
	}
	return m.createSecondDisk()
}

// Command prepares argv to run as root in the machine. With terminal, it gets
// one, joined to the command's streams.
func (m Machine) Command(ctx context.Context, terminal bool, argv ...string) *exec.Cmd {
	args := []string{"exec"}
	if terminal {
		args = append(args, "--tty", "--env", "TERM="+os.Getenv("TERM"))
	}
	// env reports a missing program as a shell would, with status 127.
	return m.runc(ctx, append(append(args, m.Name, "env", "--"), argv...)...)
}

// Running reports whether systemd runs in the machine. Before it does, the
// machine is not yet fenced off, and nothing else should run there.
func (m Machine) Running(ctx context.Context) bool {
	var state specs.State
	out, err := m.runc(ctx, "state", m.Name).Output()
	if err != nil || json.Unmarshal(out, &state) != nil || state.Status != specs.StateRunning {
		return false
	}
	_, err = os.Stat(fmt.Sprintf("/proc/%d/root/run/systemd", state.Pid))
	return err == nil
}

func (m Machine) path(name string) string { return filepath.Join(m.Dir, name) }

func (m Machine) runc(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "runc", append([]string{"--root", m.path("runc")}, args...)...)
	// Variables such as NOTIFY_SOCKET would have runc pass parts of the caller in.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}
	return cmd
}

func (m Machine) consoleTail() error {
	log, err := os.ReadFile(m.path("console.log"))
	if err != nil {
		return err
	}
	return errors.New("it stopped; its console ends with: " + tool.Tail(string(log)))
}
