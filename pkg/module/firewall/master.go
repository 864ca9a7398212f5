package firewall

import (
	"encoding/hex"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/tool"
)

const masterPurpose = "hkmaster"

var masterRule = regexp.MustCompile(`(?m)^\s*tcp dport (\d+) accept comment "` + masterPurpose + `"$`)

// masterPorts gives the ports on which a master on this machine listens for others. One
// that is restarting keeps those of the saved script, or its minions could never return.
func masterPorts(root, saved string) []uint16 {
	ports := listeningPorts(root, masterPurpose)
	known := masterRule.FindAllStringSubmatch(saved, -1)
	if len(ports) < len(known) && (len(ports) > 0 || tool.Find(root, masterPurpose) != "") {
		for _, match := range known {
			if port, err := strconv.ParseUint(match[1], 10, 16); err == nil {
				ports = append(ports, uint16(port))
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

// listeningPorts passes over what cannot be read: processes end at any time.
func listeningPorts(root, program string) (ports []uint16) {
	var sockets map[string]uint16
	names, _ := filepath.Glob(filepath.Join(root, "proc/[0-9]*/comm"))
	for _, path := range names {
		folder := filepath.Dir(path)
		if name, _ := os.ReadFile(path); string(name) != program+"\n" {
			continue
		}
		if sockets == nil {
			sockets = listeners(root)
		}
		descriptors, _ := os.ReadDir(filepath.Join(folder, "fd"))
		for _, fd := range descriptors {
			if target, _ := os.Readlink(filepath.Join(folder, "fd", fd.Name())); sockets[target] != 0 {
				ports = append(ports, sockets[target])
			}
		}
	}
	return ports
}

// listeners gives the ports of the TCP sockets that listen beyond loopback, by the names that descriptors have for them.
func listeners(root string) map[string]uint16 {
	const local, status, inode, listen = 1, 3, 9, "0A"
	sockets := map[string]uint16{}
	for _, name := range []string{"tcp", "tcp6"} {
		text, _ := os.ReadFile(filepath.Join(root, "proc/net", name))
		for line := range strings.Lines(string(text)) {
			f := strings.Fields(line)
			if len(f) <= inode || f[status] != listen {
				continue
			}
			address, digits, _ := strings.Cut(f[local], ":")
			if port, err := strconv.ParseUint(digits, 16, 16); err == nil && !isLoopback(address) {
				sockets["socket:["+f[inode]+"]"] = uint16(port)
			}
		}
	}
	return sockets
}

// isLoopback reads an address as /proc has it: in words of four bytes, the lowest first.
func isLoopback(digits string) bool {
	bytes, _ := hex.DecodeString(digits)
	for word := range slices.Chunk(bytes, 4) {
		slices.Reverse(word)
	}
	return net.IP(bytes).IsLoopback()
}
