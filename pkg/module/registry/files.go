package registry

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/hakube/hakube/pkg/internal/registries"
	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

var certName = regexp.MustCompile(`^[0-9a-f]{16}\.crt$`)

// plan orders its work so that a hosts file never names a certificate that is not there.
func (l layout) plan(env *state.Env, namespaces []registries.Namespace) (*state.Plan, error) {
	certs, hosts, err := l.wanted(namespaces)
	if err != nil {
		return nil, err
	}
	present, err := l.present()
	if err != nil {
		return nil, err
	}
	changes := value.NewDict()
	var steps []func(context.Context) error
	for _, files := range []map[string]string{certs, hosts} {
		for _, path := range slices.Sorted(maps.Keys(files)) {
			file, err := hostfile.Plan(env, hostfile.File{Path: path, Content: []byte(files[path]), Mode: new(schema.Mode(0o644)), MakeDirs: true})
			if err != nil {
				return nil, err
			} else if file.Apply != nil {
				changes.Set(path, file.Changes)
				steps = append(steps, file.Apply)
			}
		}
	}
	for _, path := range present {
		if certs[path] == "" && hosts[path] == "" {
			changes.Set(path, "removed")
			steps = append(steps, func(context.Context) error { return remove(path) })
		}
	}
	if len(steps) == 0 {
		return state.Unchanged("the registries are already configured"), nil
	}
	return &state.Plan{Comment: "configure the registries", Changes: changes, Apply: func(ctx context.Context) error {
		for _, step := range steps {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return nil
	}}, nil
}

// wanted gives the contents of files by path.
func (l layout) wanted(namespaces []registries.Namespace) (certs, hosts map[string]string, err error) {
	certs, hosts = map[string]string{}, map[string]string{}
	for _, n := range namespaces {
		if folder := l.foreign(n.Name); folder != "" {
			if !n.Implied {
				err = errors.Join(err, fmt.Errorf("%s is configured in %s, which is not hakube's: move that away, or take the entry out of registries", n.Name, folder))
			}
			continue
		}
		hosts[filepath.Join(l.Name, n.Name, hostsFile)] = l.hosts(n)
		for _, e := range append([]registries.Endpoint{n.Server}, n.Mirrors...) {
			if e.Cert != "" {
				certs[l.certPath(e.Cert)] = e.Cert
			}
		}
	}
	return certs, hosts, err
}

// foreign gives the folder in which the machine has its own settings for a name, or "".
// Certificates alone are such settings, and a hosts file would put them out of use.
func (l layout) foreign(name string) string {
	if colon := strings.LastIndexByte(name, ':'); colon > 0 {
		// containerd looks for this spelling first.
		other := filepath.Join(l.Name, name[:colon]+"_"+name[colon+1:]+"_")
		if _, err := os.Stat(other); err == nil {
			return other
		}
	}
	folder := filepath.Join(l.Name, name)
	entries, _ := os.ReadDir(folder) // writing reports a folder that cannot be read
	if ours(folder) || !isLink(folder) && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") }) {
		return ""
	}
	return folder
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

// ours is false of a link, which someone else made even if it leads to our file.
func ours(folder string) bool {
	path := filepath.Join(folder, hostsFile)
	text, _ := os.ReadFile(path)
	return strings.HasPrefix(string(text), mark) && !isLink(folder) && !isLink(path)
}

// present lists our hosts files, and then our certificates.
func (l layout) present() (paths []string, _ error) {
	hosts, hostsErr := os.ReadDir(l.Name)
	certs, certsErr := os.ReadDir(l.Trust)
	for _, err := range []error{hostsErr, certsErr} {
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	for _, entry := range hosts {
		if folder := filepath.Join(l.Name, entry.Name()); ours(folder) {
			paths = append(paths, filepath.Join(folder, hostsFile))
		}
	}
	for _, entry := range certs {
		if certName.MatchString(entry.Name()) {
			paths = append(paths, filepath.Join(l.Trust, entry.Name()))
		}
	}
	return paths, nil
}

// remove takes the file's folder too if that is then empty, since it would hide the machine's _default.
func remove(path string) error {
	if err := os.Remove(path); err != nil {
		return err
	}
	if err := os.Remove(filepath.Dir(path)); !errors.Is(err, syscall.ENOTEMPTY) {
		return err
	}
	return nil
}
