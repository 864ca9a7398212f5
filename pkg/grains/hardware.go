package grains

import (
	"io"
	"io/fs"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

// hypervisors holds Salt's virtual grain by what the firmware calls its maker or its product.
var hypervisors = []struct{ mark, name string }{
	{"Amazon EC2", "amazon"}, {"Google", "gce"}, {"VMware", "VMware"}, {"VirtualBox", "VirtualBox"}, {"Xen", "xen"},
	{"Microsoft Corporation Virtual Machine", "HyperV"}, {"Parallels", "Parallels"},
	{"KVM", "kvm"}, {"QEMU", "kvm"}, {"OpenStack", "kvm"}, {"oVirt", "kvm"}, {"DigitalOcean", "kvm"}, {"Hetzner vServer", "kvm"},
}

func addHardware(grains *value.Dict, root fs.FS) {
	for _, fact := range [][2]string{
		{"manufacturer", "sys_vendor"}, {"productname", "product_name"}, {"serialnumber", "product_serial"},
		{"uuid", "product_uuid"}, {"biosversion", "bios_version"}, {"biosreleasedate", "bios_date"},
	} {
		if text := read(root, "sys/class/dmi/id/"+fact[1]); text != "" {
			grains.Set(fact[0], text)
		}
	}
	model, flags := firstProcessor(root)
	value.Merge(grains, value.DictOf(
		"cpu_model", model, "cpu_flags", value.Strings(strings.Fields(flags)),
		"efi", exists(root, "sys/firmware/efi"), "virtual", virtual(root),
	))
}

func virtual(root fs.FS) string {
	// /.dockerenv proves nothing: machines are made from images that hold it.
	if strings.Contains(read(root, "proc/1/cgroup"), "/docker") || exists(root, "run/.containerenv") || exists(root, "run/systemd/container") {
		return "container"
	}
	firmware := read(root, "sys/class/dmi/id/sys_vendor") + " " + read(root, "sys/class/dmi/id/product_name")
	for _, hypervisor := range hypervisors {
		if strings.Contains(firmware, hypervisor.mark) {
			return hypervisor.name
		}
	}
	if read(root, "sys/hypervisor/type") == "xen" {
		return "xen"
	}
	return "physical"
}

// firstProcessor reads no further than it must: the kernel takes a while for each processor.
func firstProcessor(root fs.FS) (model, flags string) {
	file, err := root.Open("proc/cpuinfo")
	if err != nil {
		return "Unknown", ""
	}
	defer func() { _ = file.Close() }()
	start, _ := io.ReadAll(io.LimitReader(file, 4096))
	first, _, _ := strings.Cut(strings.ToValidUTF8(string(start), "\ufffd"), "\n\n")
	model = "Unknown"
	for line := range strings.Lines(first) {
		switch key, text, _ := strings.Cut(line, ":"); strings.TrimSpace(key) {
		case "model name":
			model = strings.TrimSpace(text)
		case "flags", "Features":
			flags = text
		}
	}
	return model, flags
}
