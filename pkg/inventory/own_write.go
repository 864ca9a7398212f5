package inventory

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/sls"
)

const (
	ownHeader = `# The machines of a hakube cluster. To change it, run "hkmaster init" on this
# file; or edit it, and run "hkmaster init --unattended" on it.
` + ownMark + ": 1\n"

	sshComment = `
# How ssh reaches every host: user, port, key_file, jump. What is left out
# comes from ssh's own configuration.
`
	hostsComment = `
# id       the minion's id, and the node's name
# roles    kube-master, kube-minion (a worker), etcd, lb (a balancer of the API).
#          If no host has etcd, hakube chooses the members.
# address  the one that the cluster uses; detected if left out
# public   addresses and names from outside; those of masters and balancers
#          go into the API's certificate
# ssh      host, if not the id; and user, port, key_file or jump for this host
`
	apiComment = `
# How outside clients reach the API. Nodes need no balancer.
# balance  none: through one master
#          virtual-address: the hosts with the role lb share address
#          haproxy-host: one host with the role lb, at its own address
#          existing: your balancer at address, which leads to the masters' port 6443
# port     the balancer's; 8443 if left out
# name     a DNS name that leads there, for kubeconfigs and the certificate
`
)

// Text gives the file, with comments that explain it.
func (o *Own) Text() string {
	var w strings.Builder
	shared := o.SharedSSH()
	w.WriteString(ownHeader + sshComment + "ssh:\n" + shared.lines("  ", SSH{}) + hostsComment + "hosts:\n")
	for _, host := range o.Hosts {
		w.WriteString(line("  - id", host.ID) + listLine("    roles", host.Roles) + line("    address", host.Address) + listLine("    public", host.Public))
		shared.Host = host.ID
		if own := host.SSH.lines("      ", shared); own != "" {
			w.WriteString("    ssh:\n" + own)
		}
	}
	w.WriteString(apiComment + "api:\n" + line("  balance", cmp.Or(o.API.Balance, Unbalanced)))
	w.WriteString(line("  address", o.API.Address) + portLine("  port", o.API.Port) + line("  name", o.API.Name))
	return w.String()
}

// SharedSSH has the settings, other than Host, on which all hosts agree.
func (o *Own) SharedSSH() SSH {
	return SSH{
		User: agreed(o.Hosts, func(s SSH) string { return s.User }), Port: agreed(o.Hosts, func(s SSH) uint16 { return s.Port }),
		KeyFile: agreed(o.Hosts, func(s SSH) string { return s.KeyFile }), Jump: agreed(o.Hosts, func(s SSH) string { return s.Jump }),
	}
}

func agreed[T comparable](hosts []Node, setting func(SSH) T) (none T) {
	if len(hosts) == 0 || slices.ContainsFunc(hosts, func(host Node) bool { return setting(host.SSH) != setting(hosts[0].SSH) }) {
		return none
	}
	return setting(hosts[0].SSH)
}

// lines gives the settings that differ from those implied.
func (s SSH) lines(indent string, implied SSH) string {
	return line(indent+"host", unless(s.Host, implied.Host)) + line(indent+"user", unless(s.User, implied.User)) +
		portLine(indent+"port", unless(s.Port, implied.Port)) +
		line(indent+"key_file", unless(s.KeyFile, implied.KeyFile)) + line(indent+"jump", unless(s.Jump, implied.Jump))
}

func unless[T comparable](given, implied T) (none T) {
	if given == implied {
		return none
	}
	return given
}

func line(key, text string) string {
	if text == "" {
		return ""
	}
	return key + ": " + scalar(text) + "\n"
}

func portLine(key string, port uint16) string {
	if port == 0 {
		return ""
	}
	return fmt.Sprintf("%s: %d\n", key, port)
}

func listLine(key string, texts []string) string {
	if len(texts) == 0 {
		return ""
	}
	scalars := make([]string, len(texts))
	for i, text := range texts {
		scalars[i] = scalar(text)
	}
	return key + ": [" + strings.Join(scalars, ", ") + "]\n"
}

var plainWord = regexp.MustCompile(`^\w[\w.@-]*$`)

// scalar quotes what YAML could take for anything but this text.
func scalar(text string) string {
	if plainWord.MatchString(text) {
		if parsed, _ := sls.ParseYAML("", []byte(text)); parsed == text {
			return text
		}
	}
	return strconv.Quote(text)
}
