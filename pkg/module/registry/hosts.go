package registry

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/internal/registries"
)

const (
	hostsFile = "hosts.toml"
	// mark starts each hosts file that is ours to change and remove.
	mark = "# Managed by hakube."
)

// layout says where the files go, and how they are spelt.
type layout struct {
	folders
	// version1 is for containerd 1.6 and 1.7, which cannot read a bracket in a table's
	// heading. They take dotted keys in its place, which containerd 2 passes over.
	version1 bool
}

func hasIPv6Mirror(n registries.Namespace) bool {
	return slices.ContainsFunc(n.Mirrors, func(e registries.Endpoint) bool { return strings.HasPrefix(e.Host, "[") })
}

// certPath goes by the content, so that replacing a hosts file changes its trust in the same instant.
func (l layout) certPath(cert string) string {
	return filepath.Join(l.Trust, digest.Of([]byte(cert))[:16]+".crt")
}

func (l layout) hosts(n registries.Namespace) string {
	lines := append([]string{mark, fmt.Sprintf("server = %q", n.Server.URL)}, l.options(n.Server)...)
	// containerd 1.6 ignores a file that lacks this table.
	lines = append(lines, "", "[host]")
	for _, mirror := range n.Mirrors {
		prefix := ""
		if lines = append(lines, ""); l.version1 && hasIPv6Mirror(n) {
			prefix = fmt.Sprintf("%q.", mirror.URL)
		} else {
			lines = append(lines, fmt.Sprintf("[host.%q]", mirror.URL))
		}
		for _, option := range append([]string{`capabilities = ["pull", "resolve"]`}, l.options(mirror)...) {
			lines = append(lines, prefix+option)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

func (l layout) options(e registries.Endpoint) (lines []string) {
	if e.Cert != "" {
		lines = append(lines, fmt.Sprintf("ca = %q", l.certPath(e.Cert)))
	}
	if e.IsAPIRoot() {
		lines = append(lines, "override_path = true")
	}
	return lines
}
