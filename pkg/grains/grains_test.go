package grains

import (
	"net/netip"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/hakube/hakube/pkg/value"
)

func files(name, text string) fstest.MapFS { return fstest.MapFS{name: {Data: []byte(text)}} }

func pick(grains *value.Dict, keys ...string) string {
	list := value.NewList()
	for _, key := range keys {
		v, _ := grains.Get(key)
		list.Items = append(list.Items, v)
	}
	return value.Repr(list)
}

func TestDistributions(t *testing.T) {
	for release, want := range map[string]string{
		"NAME=\"Debian GNU/Linux\"\nVERSION_ID=\"12\"\nVERSION_CODENAME=bookworm\nID=debian": "['Debian', 'Debian', '12', 12, 'Debian-12', 'amd64']",
		"\ufeffNAME=Ubuntu\r\nVERSION_ID='24.10'\r\n# ID=no\r\nID=ubuntu\r\n":                "['Ubuntu', 'Debian', '24.10', 24, 'Ubuntu-24.10', 'amd64']",
		"NAME=\"Rocky Linux\"\nID=\"rocky\"\nVERSION_ID=\"9.4\"":                             "['Rocky', 'RedHat', '9.4', 9, 'Rocky Linux-9', 'x86_64']",
		"NAME=Other\nID=other\nID_LIKE=\"unknown suse\"":                                     "['Other', 'Suse', '', None, 'Other', 'x86_64']",
		"": "['Linux', 'Linux', '', None, 'Linux', 'x86_64']",
	} {
		grains := value.NewDict()
		addDistribution(grains, files("usr/lib/os-release", release), "x86_64")
		if got := pick(grains, "os", "os_family", "osrelease", "osmajorrelease", "osfinger", "osarch"); got != want {
			t.Errorf("%q gives %s", release, got)
		}
	}
}

// The results are those of Salt 3006.0 for the same files.
func TestDistributionsAsSaltNamesThem(t *testing.T) {
	for _, c := range [][2]string{
		{
			"NAME=\"Debian GNU/Linux\"\nVERSION_ID=\"12\"\nVERSION_CODENAME=bookworm\nID=debian",
			"['Debian', 'Debian', 'Debian GNU/Linux', '12', 12, 'Debian-12', 'bookworm']",
		},
		{
			"NAME=\"Ubuntu\"\nVERSION_ID=\"24.04\"\nVERSION_CODENAME=noble\nID=ubuntu\nID_LIKE=debian",
			"['Ubuntu', 'Debian', 'Ubuntu', '24.04', 24, 'Ubuntu-24.04', 'noble']",
		},
		{
			"NAME=\"Linux Mint\"\nVERSION_ID=\"21.3\"\nVERSION_CODENAME=virginia\nID=linuxmint\nID_LIKE=\"ubuntu debian\"",
			"['Mint', 'Debian', 'Linux Mint', '21.3', 21, 'Linux Mint-21', 'virginia']",
		},
		{
			"NAME=\"Raspbian GNU/Linux\"\nVERSION_ID=\"11\"\nVERSION_CODENAME=bullseye\nID=raspbian\nID_LIKE=debian",
			"['Raspbian', 'Debian', 'Raspbian GNU/Linux', '11', 11, 'Raspbian-11', 'bullseye']",
		},
		{
			"NAME=\"Rocky Linux\"\nVERSION=\"9.4 (Blue Onyx)\"\nID=\"rocky\"\nID_LIKE=\"rhel centos fedora\"\nVERSION_ID=\"9.4\"",
			"['Rocky', 'RedHat', 'Rocky Linux', '9.4', 9, 'Rocky Linux-9', 'Blue Onyx']",
		},
		{
			"NAME=\"AlmaLinux\"\nVERSION=\"9.4 (Seafoam Ocelot)\"\nID=\"almalinux\"\nID_LIKE=\"rhel centos fedora\"\nVERSION_ID=\"9.4\"",
			"['AlmaLinux', 'RedHat', 'AlmaLinux', '9.4', 9, 'AlmaLinux-9', 'Seafoam Ocelot']",
		},
		{
			"NAME=\"Red Hat Enterprise Linux\"\nVERSION=\"9.4 (Plow)\"\nID=\"rhel\"\nVERSION_ID=\"9.4\"\nPRETTY_NAME=\"Red Hat Enterprise Linux 9.4 (Plow)\"",
			"['RedHat', 'RedHat', 'Red Hat Enterprise Linux', '9.4', 9, 'Red Hat Enterprise Linux-9', 'Plow']",
		},
		{
			"NAME=\"CentOS Stream\"\nVERSION=\"9\"\nID=\"centos\"\nID_LIKE=\"rhel fedora\"\nVERSION_ID=\"9\"\nPRETTY_NAME=\"CentOS Stream 9\"",
			"['CentOS Stream', 'RedHat', 'CentOS Stream', '9', 9, 'CentOS Stream-9', 'CentOS Stream 9']",
		},
		{
			"NAME=\"Fedora Linux\"\nID=fedora\nVERSION_ID=40\nVERSION_CODENAME=\"\"\nPRETTY_NAME=\"Fedora Linux 40\"",
			"['Fedora', 'RedHat', 'Fedora Linux', '40', 40, 'Fedora Linux-40', '']",
		},
		{
			"NAME=\"Amazon Linux\"\nID=\"amzn\"\nID_LIKE=\"fedora\"\nVERSION_ID=\"2023\"\nPRETTY_NAME=\"Amazon Linux 2023\"",
			"['Amazon', 'RedHat', 'Amazon Linux', '2023', 2023, 'Amazon Linux-2023', 'Amazon Linux 2023']",
		},
		{
			"NAME=\"Oracle Linux Server\"\nID=\"ol\"\nID_LIKE=\"fedora\"\nVERSION_ID=\"9.4\"\nPRETTY_NAME=\"Oracle Linux Server 9.4\"",
			"['OEL', 'RedHat', 'Oracle Linux Server', '9.4', 9, 'Oracle Linux Server-9', 'Oracle Linux Server 9.4']",
		},
		{
			"NAME=\"openSUSE Leap\"\nID=\"opensuse-leap\"\nVERSION_ID=\"15.6\"\nPRETTY_NAME=\"openSUSE Leap 15.6\"\nCPE_NAME=\"cpe:/o:opensuse:leap:15.6\"",
			"['SUSE', 'Suse', 'Leap', '15.6', 15, 'Leap-15', 'openSUSE Leap 15.6']",
		},
		{
			"NAME=\"SLES\"\nID=\"sles\"\nVERSION_ID=\"15.5\"\nPRETTY_NAME=\"SUSE Linux Enterprise Server 15 SP5\"\nCPE_NAME=\"cpe:/o:suse:sles:15:sp5\"",
			"['SUSE', 'Suse', 'SLES', '15.5', 15, 'SLES-15', 'SUSE Linux Enterprise Server 15 SP5']",
		},
		{
			"NAME=\"SLE Micro\"\nID=\"sle-micro\"\nID_LIKE=\"suse\"\nVERSION_ID=\"5.5\"\nPRETTY_NAME=\"SLE Micro 5.5\"\nCPE_NAME=\"cpe:/o:suse:sle-micro:5.5\"",
			"['SUSE', 'Suse', 'SLE Micro', '5.5', 5, 'SLE Micro-5', 'SLE Micro 5.5']",
		},
		{
			"NAME=\"Alpine Linux\"\nID=alpine\nVERSION_ID=3.20.0\nPRETTY_NAME=\"Alpine Linux v3.20\"",
			"['Alpine', 'Alpine', 'Alpine Linux', '3.20.0', 3, 'Alpine Linux-3', 'Alpine Linux v3.20']",
		},
	} {
		grains := value.NewDict()
		addDistribution(grains, files("etc/os-release", c[0]), "x86_64")
		if got := pick(grains, "os", "os_family", "osfullname", "osrelease", "osmajorrelease", "osfinger", "oscodename"); got != c[1] {
			t.Errorf(" got %s\nwant %s", got, c[1])
		}
	}
}

func TestMachine(t *testing.T) {
	root := fstest.MapFS{}
	for name, text := range map[string]string{
		"sys/class/dmi/id/sys_vendor": "QEMU\n", "sys/fs/selinux/enforce": "1", "run/systemd/system/x": "",
		"usr/lib64/systemd/libsystemd-shared-252-32.el9.so": "",
		"proc/cpuinfo": "processor\t: 0\nmodel name\t: One @ 2GHz\nflags\t\t: fpu aes\n\nmodel name\t: Two\n",
	} {
		root[name] = &fstest.MapFile{Data: []byte(text)}
	}
	grains := value.NewDict()
	addSystem(grains, root)
	addHardware(grains, root)
	want := "['kvm', 'QEMU', 'One @ 2GHz', ['fpu', 'aes'], 'systemd', {'version': '252'}, {'enabled': True, 'enforced': 'Enforcing'}]"
	if got := pick(grains, "virtual", "manufacturer", "cpu_model", "cpu_flags", "init", "systemd", "selinux"); got != want {
		t.Errorf("got %s", got)
	}
	if root["run/systemd/container"] = (&fstest.MapFile{}); virtual(root) != "container" || virtual(fstest.MapFS{}) != "physical" {
		t.Error("a container or a bare machine is not told apart")
	}
}

func TestResolver(t *testing.T) {
	dns := resolver(files("etc/resolv.conf", "nameserver 10.0.0.53 # first\r\nnameserver fd00::53\nnameserver\nsearch a b\noptions ndots:2\n"))
	if got := pick(dns, "nameservers", "ip4_nameservers", "search", "options"); got != "[['10.0.0.53', 'fd00::53'], ['10.0.0.53'], ['a', 'b'], ['ndots:2']]" {
		t.Errorf("got %s", got)
	}
}

func TestNames(t *testing.T) {
	hosts := files("etc/hosts", "127.0.0.1 localhost.localdomain bare\n# 10.0.0.1 bare.no bare\n10.0.0.2 Web1.example.org Web1\n")
	for nodename, want := range map[string]string{
		"Web1":         "['Web1', 'example.org', 'Web1.example.org', ['10.0.0.2']]",
		"bare":         "['bare', '', 'bare', ['127.0.0.1']]",
		"db.corp.test": "['db', 'corp.test', 'db.corp.test', ['10.9.9.9']]",
	} {
		grains := value.NewDict()
		addNames(grains, hosts, nodename, []netip.Addr{netip.MustParseAddr("10.9.9.9")})
		if got := pick(grains, "host", "domain", "fqdn", "fqdn_ip4"); got != want {
			t.Errorf("%s gives %s", nodename, got)
		}
	}
}

func TestCollect(t *testing.T) {
	grains := Collect("1.30", value.DictOf("id", "other", "os", "Mine", "rack", int64(4)))
	if got := pick(grains, "id", "os", "rack", "kernel"); got != "['1.30', 'Mine', 4, 'Linux']" {
		t.Errorf("got %s", got)
	}
	addresses, _ := value.Lookup(grains, "ip4_interfaces:lo", ":")
	if list, ok := addresses.(*value.List); !ok || !slices.Contains(list.Items, value.Value("127.0.0.1")) {
		t.Errorf("lo has %s", value.Repr(addresses))
	}
	if memory, _ := grains.Get("mem_total"); !value.Truthy(memory) {
		t.Error("no memory")
	}
}

func FuzzMachineFiles(f *testing.F) {
	f.Add("NAME=\"a \\\"b\\\"\"\nVERSION_ID=1.2\nMemTotal: 4096 kB\n10.0.0.1 n.d n")
	f.Fuzz(func(t *testing.T, text string) {
		grains := value.NewDict()
		addDistribution(grains, files("etc/os-release", text), "x86_64")
		addNames(grains, files("etc/hosts", text), "n", nil)
		addHardware(grains, files("proc/cpuinfo", text))
		addProcess(grains, files("etc/passwd", text))
		grains.Set("dns", resolver(files("etc/resolv.conf", text)))
		addSystem(grains, files("proc/meminfo", text))
		if _, err := value.ToJSON(grains); err != nil {
			t.Error(err)
		}
	})
}

func BenchmarkCollect(b *testing.B) {
	for b.Loop() {
		Collect("web1", nil)
	}
}
