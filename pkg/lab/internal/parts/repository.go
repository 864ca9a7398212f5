package parts

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/lab/internal/cache"
	"github.com/hakube/hakube/pkg/lab/internal/files"
	"github.com/hakube/hakube/pkg/lab/internal/tool"
)

// aptConfig has the real machine's apt use the mirrors, keys and installed
// packages of a root filesystem, and write only to a scratch folder.
const aptConfig = `Dir "%[2]s";
Dir::Etc "%[1]s/etc/apt";
Dir::State "%[2]s";
Dir::State::status "%[1]s/var/lib/dpkg/status";
Dir::Cache "%[2]s";
Debug::NoLocking "true";
APT::Sandbox::User "root";
APT::Install-Recommends "false";
Acquire::Languages "none";
Acquire::Retries "3";
`

// repositoryEntry is a flat apt repository: packages, and all that they need beyond rootfs.
func repositoryEntry(suite, rootfs string, packages []string) cache.Entry {
	return cache.Entry{
		Name:   "packages-" + suite,
		Recipe: append([]string{filepath.Base(rootfs)}, packages...),
		Build: func(ctx context.Context, out, scratch string) error {
			if err := fetchPackages(ctx, rootfs, packages, scratch); err != nil {
				return err
			}
			return publishPackages(ctx, filepath.Join(scratch, "archives"), out)
		},
	}
}

func fetchPackages(ctx context.Context, rootfs string, packages []string, scratch string) error {
	config := filepath.Join(scratch, "apt.conf")
	if err := errors.Join(
		tool.Need("apt-get", "apt"),
		files.Write(config, fmt.Appendf(nil, aptConfig, rootfs, scratch)),
		os.MkdirAll(filepath.Join(scratch, "lists/partial"), 0o755),
		os.MkdirAll(filepath.Join(scratch, "archives/partial"), 0o755),
	); err != nil {
		return err
	}
	apt := func(args ...string) error {
		cmd := exec.CommandContext(ctx, "apt-get", args...)
		cmd.Env = append(os.Environ(), "APT_CONFIG="+config)
		_, err := tool.Output(cmd)
		return err
	}
	if err := apt("update", "--error-on=any"); err != nil {
		return err
	}
	// One at a time, since some exclude each other.
	for _, name := range packages {
		if err := apt("install", "--download-only", "--reinstall", "--yes", name); err != nil {
			return fmt.Errorf("the package %s: %w", name, err)
		}
	}
	return nil
}

// publishPackages moves the packages in from to out, and lists them there for apt.
func publishPackages(ctx context.Context, from, out string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	var index []byte
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".deb" {
			continue
		}
		// apt escapes the colon of an epoch when it saves a file, and would undo that to find it.
		name := strings.ReplaceAll(entry.Name(), "%3a", "_")
		path := filepath.Join(out, name)
		if err := os.Rename(filepath.Join(from, entry.Name()), path); err != nil {
			return err
		}
		content, readErr := os.ReadFile(path)
		control, err := tool.Output(exec.CommandContext(ctx, "dpkg-deb", "--field", path))
		if err := errors.Join(readErr, err); err != nil {
			return err
		}
		index = fmt.Appendf(index, "%s\nFilename: ./%s\nSize: %d\nSHA256: %x\n\n",
			bytes.TrimSpace(control), name, len(content), sha256.Sum256(content))
	}
	release := fmt.Appendf(nil, "Origin: hklab\nDate: %s\nSHA256:\n %x %d Packages\n",
		time.Now().UTC().Format(http.TimeFormat), sha256.Sum256(index), len(index))
	return errors.Join(
		files.Write(filepath.Join(out, "Packages"), index),
		files.Write(filepath.Join(out, "Release"), release),
	)
}
