package node

import (
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/systemd"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// listeners reports each of the ports that is in use, once.
func (m machine) listeners(ports []uint16) []*hakubev1.Listener {
	if len(ports) == 0 {
		return nil
	}
	sockets, err := m.askListening()
	if err != nil {
		sockets = listening(m.text("/proc/net/tcp") + m.text("/proc/net/tcp6"))
	}
	var found []*hakubev1.Listener
	unowned := map[string]*hakubev1.Listener{}
	for _, port := range slices.Compact(slices.Sorted(slices.Values(ports))) {
		if inode, ok := sockets[port]; ok {
			l := &hakubev1.Listener{Port: uint32(port)}
			found = append(found, l)
			unowned["socket:["+inode+"]"] = l
		}
	}
	m.nameOwners(unowned)
	return found
}

// listening gives the inode of the first listening socket on each port.
func listening(table string) map[uint16]string {
	const local, status, inode, listen = 1, 3, 9, "0A"
	sockets := map[uint16]string{}
	for line := range strings.Lines(table) {
		f := strings.Fields(line)
		if len(f) <= inode || f[status] != listen {
			continue
		}
		_, hex, _ := strings.Cut(f[local], ":")
		if port, err := strconv.ParseUint(hex, 16, 16); err == nil && sockets[uint16(port)] == "" {
			sockets[uint16(port)] = f[inode]
		}
	}
	return sockets
}

// nameOwners looks for the sockets among the processes that it may look into.
func (m machine) nameOwners(unowned map[string]*hakubev1.Listener) {
	processes, _ := os.ReadDir(m.path("/proc"))
	for _, process := range processes {
		if len(unowned) == 0 {
			return
		}
		if _, err := strconv.Atoi(process.Name()); err != nil {
			continue
		}
		dir := "/proc/" + process.Name()
		descriptors, _ := os.ReadDir(m.path(dir + "/fd"))
		for _, fd := range descriptors {
			target, _ := os.Readlink(m.path(dir + "/fd/" + fd.Name()))
			if l := unowned[target]; l != nil {
				delete(unowned, target)
				l.Program = strings.ToValidUTF8(strings.TrimSpace(m.text(dir+"/comm")), "?")
				_, l.Unit = path.Split(strings.ToValidUTF8(systemd.Cgroup(m.text(dir+"/cgroup")), "?"))
			}
		}
	}
}
