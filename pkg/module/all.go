// Package module is the table of every state and function that a minion has.
package module

import (
	"github.com/hakube/hakube/pkg/module/alternatives"
	"github.com/hakube/hakube/pkg/module/archive"
	"github.com/hakube/hakube/pkg/module/artifact"
	"github.com/hakube/hakube/pkg/module/cert"
	"github.com/hakube/hakube/pkg/module/cluster"
	"github.com/hakube/hakube/pkg/module/cmd"
	"github.com/hakube/hakube/pkg/module/cp"
	"github.com/hakube/hakube/pkg/module/cron"
	"github.com/hakube/hakube/pkg/module/disk"
	"github.com/hakube/hakube/pkg/module/file"
	"github.com/hakube/hakube/pkg/module/firewall"
	"github.com/hakube/hakube/pkg/module/grains"
	"github.com/hakube/hakube/pkg/module/group"
	"github.com/hakube/hakube/pkg/module/host"
	"github.com/hakube/hakube/pkg/module/http"
	"github.com/hakube/hakube/pkg/module/image"
	"github.com/hakube/hakube/pkg/module/ini"
	"github.com/hakube/hakube/pkg/module/kmod"
	"github.com/hakube/hakube/pkg/module/mount"
	"github.com/hakube/hakube/pkg/module/network"
	"github.com/hakube/hakube/pkg/module/node"
	"github.com/hakube/hakube/pkg/module/pkg"
	"github.com/hakube/hakube/pkg/module/podnet"
	"github.com/hakube/hakube/pkg/module/pods"
	"github.com/hakube/hakube/pkg/module/process"
	"github.com/hakube/hakube/pkg/module/registry"
	"github.com/hakube/hakube/pkg/module/restore"
	"github.com/hakube/hakube/pkg/module/self"
	"github.com/hakube/hakube/pkg/module/service"
	"github.com/hakube/hakube/pkg/module/ssh"
	"github.com/hakube/hakube/pkg/module/swap"
	"github.com/hakube/hakube/pkg/module/sysctl"
	"github.com/hakube/hakube/pkg/module/system"
	"github.com/hakube/hakube/pkg/module/test"
	"github.com/hakube/hakube/pkg/module/timezone"
	"github.com/hakube/hakube/pkg/module/user"
	"github.com/hakube/hakube/pkg/module/vip"
	"github.com/hakube/hakube/pkg/state"
)

// All returns a new registry of every module.
func All() *state.Registry {
	return state.NewRegistry(
		alternatives.Module(),
		archive.Module(),
		artifact.Module(),
		cert.Module(),
		cluster.Module(),
		cmd.Module(),
		cp.Module(),
		cron.Module(),
		disk.Module(),
		file.Module(),
		firewall.Module(),
		grains.Module(),
		group.Module(),
		host.Module(),
		http.Module(),
		image.Module(),
		ini.Module(),
		kmod.Module(),
		mount.Module(),
		network.Module(),
		node.Module(),
		pkg.Module(),
		podnet.Module(),
		pods.Module(),
		process.Module(),
		registry.Module(),
		restore.Module(),
		self.Module(),
		service.Module(),
		ssh.Module(),
		swap.Module(),
		sysctl.Module(),
		system.Module(system.Systemd{}),
		test.Module(),
		timezone.Module(),
		user.Module(),
		vip.Module(),
	)
}
