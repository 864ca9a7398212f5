package machine

import (
	"maps"
	"os"
	"slices"

	specs "github.com/opencontainers/runtime-spec/specs-go"
)

func (m Machine) spec() *specs.Spec {
	granted := capabilities()
	return &specs.Spec{
		Version:  "1.0.2",
		Hostname: m.Name,
		Root:     &specs.Root{Path: "root"},
		Process: &specs.Process{
			Args: []string{"/bin/sh", "/usr/lib/hklab/boot.sh"},
			Cwd:  "/",
			Env: []string{
				"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
				"HOME=/root", "LANG=C.UTF-8", "container=hklab",
			},
			Capabilities: &specs.LinuxCapabilities{Bounding: granted, Effective: granted, Permitted: granted},
		},
		Mounts: m.mounts(),
		Linux: &specs.Linux{
			Namespaces: []specs.LinuxNamespace{
				{Type: specs.PIDNamespace}, {Type: specs.IPCNamespace}, {Type: specs.UTSNamespace},
				{Type: specs.MountNamespace}, {Type: specs.CgroupNamespace}, {Type: specs.NetworkNamespace},
			},
			// A relative path nests the host under its starter, whose limits then hold.
			CgroupsPath: m.Cgroup,
			// A new network namespace would inherit the real machine's value.
			Sysctl:        map[string]string{"net.ipv4.ip_forward": "0"},
			Resources:     &specs.LinuxResources{Devices: deviceRules(denyAllDisks())},
			Seccomp:       refusedCalls(),
			ReadonlyPaths: []string{"/proc/acpi", "/proc/bus", "/proc/fs", "/proc/irq", "/proc/scsi", "/proc/sysrq-trigger"},
			MaskedPaths:   []string{"/proc/kcore", "/sys/firmware"},
		},
	}
}

func (m Machine) mounts() []specs.Mount {
	fresh := func(kind, path string, options ...string) specs.Mount {
		return specs.Mount{Type: kind, Source: kind, Destination: path, Options: append(options, "nosuid")}
	}
	bind := func(source, path string, options ...string) specs.Mount {
		return specs.Mount{Type: "bind", Source: source, Destination: path, Options: append(options, "bind")}
	}
	mounts := []specs.Mount{
		fresh("proc", "/proc", "nodev", "noexec"),
		fresh("tmpfs", "/dev", "mode=755"),
		fresh("devpts", "/dev/pts", "noexec", "newinstance", "ptmxmode=0666", "mode=0620", "gid=5"),
		fresh("tmpfs", "/dev/shm", "nodev", "mode=1777"),
		fresh("mqueue", "/dev/mqueue", "nodev", "noexec"),
		fresh("tmpfs", "/run", "nodev", "mode=755"),
		fresh("tmpfs", "/tmp", "nodev", "mode=1777"),
		fresh("sysfs", "/sys", "nodev", "noexec", "ro"),
		fresh("cgroup", "/sys/fs/cgroup", "nodev", "noexec"),
		// kubelet insists on opening the kernel's log.
		bind("/dev/null", "/dev/kmsg"),
		// Overlays do not stack.
		bind(m.path("volumes/containerd"), "/var/lib/containerd"),
		bind(m.path("volumes/kubelet"), "/var/lib/kubelet"),
	}
	// With this a host can tell which modules are built into the kernel.
	if _, err := os.Stat("/lib/modules"); err == nil {
		mounts = append(mounts, bind("/lib/modules", "/usr/lib/modules", "ro"))
	}
	for _, path := range slices.Sorted(maps.Keys(m.Shares)) {
		mounts = append(mounts, bind(m.Shares[path], path, "ro"))
	}
	return mounts
}
