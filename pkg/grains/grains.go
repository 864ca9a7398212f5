// Package grains collects facts about this machine, under Salt's names.
package grains

import (
	"cmp"
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/hakube/hakube/pkg/value"
)

// Collect returns the grains, with static ones laid over all but id. It reads only files and the kernel: there is no
// network traffic, no DNS and no subprocess. A fact that cannot be found out is empty.
func Collect(id string, static *value.Dict) *value.Dict {
	root := os.DirFS("/")
	var uname unix.Utsname
	_ = unix.Uname(&uname) // It fails only for a bad pointer.
	text := unix.ByteSliceToString

	grains := value.DictOf(
		"id", id,
		"kernel", text(uname.Sysname[:]),
		"kernelrelease", text(uname.Release[:]),
		"kernelversion", text(uname.Version[:]),
		"cpuarch", text(uname.Machine[:]),
		"num_cpus", int64(runtime.NumCPU()),
	)
	addDistribution(grains, root, text(uname.Machine[:]))
	addSystem(grains, root)
	value.Merge(grains, hardware())
	addProcess(grains, root)
	addNetwork(grains)
	addNames(grains, root, text(uname.Nodename[:]), addGateways(grains))
	grains.Set("dns", resolver(root))
	for key, v := range static.All() {
		if key != "id" {
			grains.SetAt(key, value.Clone(v), static.Origin(key))
		}
	}
	return grains
}

// hardware is read once, since it changes only with a reboot.
var hardware = sync.OnceValue(func() *value.Dict {
	grains := value.NewDict()
	addHardware(grains, os.DirFS("/"))
	return grains
})

func addSystem(grains *value.Dict, root fs.FS) {
	memory := read(root, "proc/meminfo")
	initSystem := "unknown"
	if exists(root, "run/systemd/system") {
		initSystem = "systemd"
	}
	value.Merge(grains, value.DictOf(
		"mem_total", mebibytes(memory, "MemTotal:"),
		"swap_total", mebibytes(memory, "SwapTotal:"),
		"machine_id", read(root, "etc/machine-id", "var/lib/dbus/machine-id"),
		"init", initSystem,
	))
	if version := systemdVersion(root); version != "" {
		grains.Set("systemd", value.DictOf("version", version))
	}
	if mode := read(root, "sys/fs/selinux/enforce"); mode != "" {
		grains.Set("selinux", value.DictOf("enabled", true, "enforced", map[string]string{"0": "Permissive", "1": "Enforcing"}[mode]))
	}
}

// systemdVersion reads the number in the name of systemd's own library.
func systemdVersion(root fs.FS) string {
	const prefix = "libsystemd-shared-"
	multiarch := map[string]string{"amd64": "x86_64", "arm64": "aarch64", "ppc64le": "powerpc64le"}[runtime.GOARCH]
	for _, folder := range []string{"usr/lib/" + cmp.Or(multiarch, runtime.GOARCH) + "-linux-gnu", "usr/lib64", "usr/lib", "lib"} {
		if found, _ := fs.Glob(root, folder+"/systemd/"+prefix+"*.so"); len(found) > 0 {
			_, version, _ := strings.Cut(found[len(found)-1], prefix)
			return version[:len(version)-len(strings.TrimLeft(version, "0123456789"))]
		}
	}
	return ""
}

func exists(root fs.FS, name string) bool {
	_, err := fs.Stat(root, name)
	return err == nil
}

func mebibytes(meminfo, label string) int64 {
	_, rest, _ := strings.Cut(meminfo, label)
	digits, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
	kibibytes, _ := strconv.ParseInt(digits, 10, 64)
	return kibibytes >> 10
}

// read returns the text of the first of the files that can be read.
func read(root fs.FS, names ...string) string {
	for _, name := range names {
		if content, err := fs.ReadFile(root, name); err == nil {
			return strings.ToValidUTF8(strings.TrimSpace(string(content)), "\ufffd")
		}
	}
	return ""
}
