package inventory

import (
	"cmp"
	"net"
	"regexp"
	"strconv"
	"strings"
)

// onlyJump matches ssh's arguments if they name a jump host and do nothing else.
var onlyJump = regexp.MustCompile(`^(?:-J\s*|-o\s*['"]?ProxyJump[= ])([\w@.:,\[\]-]+)['"]?$`)

// login ranks the older names of the user and the port first, as Ansible does.
func (r *reader) login() SSH {
	return SSH{
		Host: cmp.Or(r.text("ansible_host", "ansible_ssh_host"), r.host.Name),
		User: r.text("ansible_ssh_user", "ansible_user"),
		Port: r.port("ansible_ssh_port", "ansible_port"),
	}
}

func (r *reader) ssh() SSH {
	ssh := r.login()
	// These two often hold a lookup or a command. They are then listed as ignored, and ssh's configuration serves.
	optional := func(name string, accept func(text string) bool) {
		var read []string
		given, _ := r.vars.Resolve(name, func(used string) { read = append(read, used) })
		if text, _ := given.(string); text != "" && accept(text) {
			for _, used := range read {
				r.seen[r.sighting(used)] = true
			}
		}
	}
	for _, name := range []string{"ansible_private_key_file", "ansible_ssh_private_key_file"} {
		optional(name, func(text string) bool {
			ssh.KeyFile = text
			return true
		})
	}
	optional("ansible_ssh_common_args", func(text string) bool {
		if m := onlyJump.FindStringSubmatch(strings.TrimSpace(text)); m != nil {
			ssh.Jump = m[1]
		}
		return ssh.Jump != ""
	})
	return ssh
}

// destination is the host as ssh -J takes it.
func (s SSH) destination() string {
	host := s.Host
	if s.Port != 0 {
		host = net.JoinHostPort(host, strconv.Itoa(int(s.Port)))
	} else if strings.Contains(host, ":") {
		host = "[" + host + "]"
	}
	if s.User != "" {
		return s.User + "@" + host
	}
	return host
}
