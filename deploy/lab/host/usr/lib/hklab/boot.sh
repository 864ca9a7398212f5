# The first process of a lab host. It fences off the settings of the shared
# kernel, gives the host its own view of a few, and becomes systemd.
set -eu

mount --bind /proc/sys /proc/sys
mount --bind /proc/sys/net /proc/sys/net
mount -o remount,bind,ro /proc/sys

mkdir /run/hklab

# show FILE: from now on, FILE in this host reads as standard input does.
show() {
	copy=/run/hklab/${1##*/}
	cat >"$copy"
	mount --bind -o ro "$copy" "$1"
}

show /proc/sys/kernel/random/boot_id </proc/sys/kernel/random/uuid

# kubelet stops unless it can read or set these values.
echo 1 | show /proc/sys/vm/overcommit_memory
echo 10 | show /proc/sys/kernel/panic
echo 1 | show /proc/sys/kernel/panic_on_oops

# The host has no swap of its own to turn off.
if [ -e /proc/swaps ]; then
	head -n 1 /proc/swaps | show /proc/swaps
fi

# With cgroup v1, systemd mounts every controller listed here, which would add
# hierarchies to the real machine. List only those that it already has.
if [ ! -e /sys/fs/cgroup/cgroup.controllers ]; then
	mounted=$(awk '$2 != 0' /proc/cgroups)
	echo "$mounted" | show /proc/cgroups
fi

# There is no udev to name the second disk by its filesystem.
if [ -b /dev/vdb ] && uuid=$(blkid --probe --match-tag UUID --output value /dev/vdb) && [ -n "$uuid" ]; then
	mkdir -p /dev/disk/by-uuid
	ln -s ../../vdb "/dev/disk/by-uuid/$uuid"
fi

mount --make-rshared /
exec /sbin/init
