package sshrun

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// ssh hands these names to a shell where the configuration has a ProxyCommand, so they hold none of its syntax.
var (
	hostName = regexp.MustCompile(`^[\w:][\w.:%-]*$`)
	userName = regexp.MustCompile(`^\w[\w.@+-]*$`)
	jumpHop  = regexp.MustCompile(`^(\w[\w.@+-]*@)?(\w[\w.-]*|\[[\w.:]+\])(:\d+)?$`)
)

// arguments gives ssh's arguments, up to the remote command.
func (c Client) arguments(host *hakubev1.ListedHost) ([]string, error) {
	target := host.GetSsh()
	args := []string{"-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=20", "-o", "ServerAliveInterval=15", "-o", "RemoteCommand=none", "-o", "ClearAllForwardings=yes"}
	if c.ConfigFile != "" {
		args = append(args, "-F", c.ConfigFile)
	}
	if c.AcceptNewKeys {
		args = append(args, "-o", "StrictHostKeyChecking=accept-new")
	}
	if key := target.GetKeyFile(); key != "" {
		args = append(args, "-i", key)
	}
	if jump := target.GetJump(); jump != "" {
		proxy, err := proxyCommand(args, jump)
		if err != nil {
			return nil, err
		}
		args = append(args, "-o", "ProxyCommand="+proxy)
	}
	if user := target.GetUser(); user != "" {
		if !userName.MatchString(user) {
			return nil, fmt.Errorf("%.64q is no user name for ssh", user)
		}
		args = append(args, "-l", user)
	}
	if port := target.GetPort(); port > math.MaxUint16 {
		return nil, fmt.Errorf("%d is no port for ssh", port)
	} else if port != 0 {
		args = append(args, "-p", fmt.Sprint(port))
	}
	name := cmp.Or(target.GetHost(), host.GetId())
	if !hostName.MatchString(name) {
		return nil, fmt.Errorf("%.64q is no host name for ssh", name)
	}
	return append(args, "--", name), nil
}

// proxyCommand does what ssh -J does, but passes the key file and the other options on to the last jump host.
func proxyCommand(options []string, jump string) (string, error) {
	hops := strings.Split(jump, ",")
	if slices.ContainsFunc(hops, func(hop string) bool { return !jumpHop.MatchString(hop) }) {
		return "", fmt.Errorf("%.64q is no jump host: write [USER@]HOST[:PORT]", jump)
	}
	last := len(hops) - 1
	if last > 0 {
		options = append(slices.Clone(options), "-J", strings.Join(hops[:last], ","))
	}
	words := []string{"ssh"}
	for _, option := range options {
		words = append(words, Quote(strings.ReplaceAll(option, "%", "%%")))
	}
	return strings.Join(append(words, "-W", "'[%h]:%p'", Quote("ssh://"+hops[last])), " "), nil
}
