package settings

import (
	"strings"
	"testing"
)

func TestMachineAndRegistries(t *testing.T) {
	s := sound(t, `
registries: {url: reg.test, mirrors: [m.test]}
machine:
  time: {sync: true, servers: ntp.test}
  container_disk: {device: '/dev/disk/by-path/pci-0000:00:1f.2-ata-2', filesystem: xfs}
  firewall: {enabled: true, allow: 9100/tcp from pods}`)
	if len(s.Registries.Namespaces) != 1 || s.Machine.Firewall.Allow[0].First != 9100 {
		t.Errorf("got %+v and %+v", s.Registries, s.Machine)
	}
	for text, want := range map[string]string{
		"registries: [a.test, {url: 'b.test:x'}]":            "p.sls:1: registries:1:url: must have a port",
		"machine: {time: {sync: 'false'}}":                   "machine:time:sync: must be true or false",
		"machine: {time: {servers: ['a b']}}":                "machine:time:servers:0: must be a DNS name",
		"machine: {firewall: {enabled: 1}}":                  "machine:firewall:enabled: must be true or false",
		"machine: {firewall: {allow: [22/tcp, 80]}}":         "machine:firewall:allow:1: must be a port with /tcp",
		"machine: {container_disk: {device: sdb}}":           "machine:container_disk:device: must be a path under /dev",
		"machine: {container_disk: {device: /dev/../etc/x}}": "machine:container_disk:device: must be a path under /dev",
		"machine: {container_disk: {filesystem: btrfs}}":     "machine:container_disk:filesystem: must be ext4 or xfs",
	} {
		if _, problems := Decode(over(t, text)); len(problems) != 1 || !strings.Contains(problems.Error(), want) {
			t.Errorf("%s gives %v; want %s", text, problems, want)
		}
	}
}
