package machine

import (
	specs "github.com/opencontainers/runtime-spec/specs-go"

	"github.com/hakube/hakube/pkg/lab/internal/loop"
)

// capabilities are what systemd and a nested container runtime need. Left out
// are those that reach the shared kernel: modules, the clock, raw I/O, the
// kernel's log, security policy, and limits and OOM scores beyond the starter's.
func capabilities() []string {
	return []string{
		"CAP_AUDIT_WRITE", "CAP_CHOWN", "CAP_DAC_OVERRIDE", "CAP_DAC_READ_SEARCH", "CAP_FOWNER", "CAP_FSETID",
		"CAP_IPC_LOCK", "CAP_IPC_OWNER", "CAP_KILL", "CAP_LEASE", "CAP_MKNOD",
		"CAP_NET_ADMIN", "CAP_NET_BIND_SERVICE", "CAP_NET_BROADCAST", "CAP_NET_RAW",
		"CAP_SETFCAP", "CAP_SETGID", "CAP_SETPCAP", "CAP_SETUID",
		"CAP_SYS_ADMIN", "CAP_SYS_BOOT", "CAP_SYS_CHROOT", "CAP_SYS_NICE", "CAP_SYS_PTRACE",
	}
}

// refusedCalls reach the real machine through capabilities that a host needs
// for other things.
func refusedCalls() *specs.LinuxSeccomp {
	return &specs.LinuxSeccomp{
		DefaultAction: specs.ActAllow,
		Syscalls: []specs.LinuxSyscall{{
			Action: specs.ActErrno,
			Names:  []string{"swapon", "swapoff", "kexec_load", "kexec_file_load", "open_by_handle_at", "syslog"},
		}},
	}
}

// deviceRules keep hosts from disks and from the character devices that steer
// the real machine. They deny rather than allow because, under cgroup v1, a
// privileged pod can start only beneath a parent that allows by default.
func deviceRules(disks []specs.LinuxDeviceCgroup) []specs.LinuxDeviceCgroup {
	deny := func(major int64, minor *int64) specs.LinuxDeviceCgroup {
		return specs.LinuxDeviceCgroup{Type: "c", Major: &major, Minor: minor, Access: "rw"}
	}
	return append([]specs.LinuxDeviceCgroup{
		{Allow: true, Type: "a", Access: "rwm"},
		deny(1, new(int64(11))),   // the kernel's log
		deny(4, nil),              // consoles and serial lines
		deny(10, new(int64(130))), // the watchdog
		deny(10, new(int64(236))), // device-mapper
		deny(10, new(int64(237))), // loop devices
	}, disks...)
}

func denyAllDisks() []specs.LinuxDeviceCgroup {
	return []specs.LinuxDeviceCgroup{{Type: "b", Access: "rw"}}
}

// denyDisksBut spares one loop device. A rule that denies can have no
// exception, so the others are named: every major number that the kernel can
// give out, and more loop devices than a machine is likely to have.
func denyDisksBut(loopMinor int64) []specs.LinuxDeviceCgroup {
	const majors, loopMinors = 512, 1024
	var rules []specs.LinuxDeviceCgroup
	for major := range int64(majors) {
		if major != loop.Major {
			rules = append(rules, specs.LinuxDeviceCgroup{Type: "b", Major: &major, Access: "rw"})
		}
	}
	for minor := range int64(loopMinors) {
		if minor != loopMinor {
			rules = append(rules, specs.LinuxDeviceCgroup{Type: "b", Major: new(int64(loop.Major)), Minor: &minor, Access: "rw"})
		}
	}
	return rules
}
