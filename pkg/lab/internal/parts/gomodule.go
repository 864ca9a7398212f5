package parts

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"

	"github.com/hakube/hakube/deploy"
	"github.com/hakube/hakube/pkg/lab/internal/cache"
	"github.com/hakube/hakube/pkg/lab/internal/files"
	"github.com/hakube/hakube/pkg/lab/internal/tool"
)

// goModule is a Go module in deploy/lab that pins programs to build.
type goModule struct {
	name, version string
	mod, sum      []byte
	// programs gives the package of each.
	programs map[string]string
	// unpinned lets Go complete sum from its checksum database.
	unpinned bool
}

// readGoModule takes the version from the requirement of path.
func readGoModule(name, path string, programs map[string]string) (goModule, error) {
	mod, modErr := deploy.Files.ReadFile("lab/" + name + ".mod")
	sum, sumErr := deploy.Files.ReadFile("lab/" + name + ".sum")
	if err := errors.Join(modErr, sumErr); err != nil {
		return goModule{}, err
	}
	match := regexp.MustCompile(regexp.QuoteMeta(path) + ` v(\S+)`).FindSubmatch(mod)
	if match == nil {
		return goModule{}, fmt.Errorf("deploy/lab/%s.mod does not require %s", name, path)
	}
	return goModule{name: name, version: string(match[1]), mod: mod, sum: sum, programs: programs}, nil
}

// readEtcdModule pins etcd: distributions' builds are too old.
func readEtcdModule() (goModule, error) {
	const server = "go.etcd.io/etcd/server/v3"
	return readGoModule("etcd", server, map[string]string{
		"etcd": server, "etcdctl": "go.etcd.io/etcd/etcdctl/v3", "etcdutl": "go.etcd.io/etcd/etcdutl/v3",
	})
}

// readDexModule pins dex, whose makers publish only images.
func readDexModule() (goModule, error) {
	return readGoModule("dex", "github.com/dexidp/dex", map[string]string{"dex": "github.com/dexidp/dex/cmd/dex"})
}

// etcdAt gives another release of etcd's own modules, on the pinned dependencies.
func etcdAt(m goModule, version string) goModule {
	if version != m.version {
		own := regexp.MustCompile(`(go\.etcd\.io/etcd/\S+) v\S+`)
		m.mod, m.version, m.unpinned = own.ReplaceAll(m.mod, []byte("$1 v"+version)), version, true
	}
	return m
}

func (m goModule) entry() cache.Entry {
	const strip = "-ldflags=-s -w"
	return cache.Entry{
		Name:   m.name + "-" + m.version,
		Recipe: []string{runtime.GOARCH, strip, string(m.mod), string(m.sum)},
		Build: func(ctx context.Context, out, scratch string) error {
			if err := tool.Need("go", "golang-go"); err != nil {
				return err
			}
			if err := errors.Join(
				files.Write(filepath.Join(scratch, "go.mod"), m.mod),
				files.Write(filepath.Join(scratch, "go.sum"), m.sum),
			); err != nil {
				return err
			}
			mode := "-mod=readonly"
			if m.unpinned {
				mode = "-mod=mod"
			}
			for program, path := range m.programs {
				cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", mode, strip, "-o", filepath.Join(out, program), path)
				cmd.Dir = scratch
				// Go fetches a newer release of itself if the module asks for one.
				cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off", "GOTOOLCHAIN=auto")
				if _, err := tool.Output(cmd); err != nil {
					return err
				}
			}
			return nil
		},
	}
}
