// Package install puts hkminion on machines: over ssh, or as user data for cloud-init.
package install

import (
	_ "embed"
	"io/fs"

	"github.com/hakube/hakube/deploy"
	"github.com/hakube/hakube/pkg/internal/sshrun"
)

// functions begins every script.
//
//go:embed host.sh
var functions string

// startCommand installs the unit and starts it.
func startCommand() (string, error) {
	unit, err := fs.ReadFile(deploy.Files, "systemd/hkminion.service")
	return "start " + sshrun.Quote(string(unit)) + "\n", err
}
