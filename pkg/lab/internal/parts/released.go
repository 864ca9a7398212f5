package parts

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"

	"github.com/hakube/hakube/pkg/lab/internal/cache"
	"github.com/hakube/hakube/pkg/lab/internal/files"
)

const (
	corednsReleases = "https://github.com/coredns/coredns/releases/download"
	traefikReleases = "https://github.com/traefik/traefik/releases/download"
)

func corednsEntry(version, releases string) cache.Entry {
	url := fmt.Sprintf("%s/v%[2]s/coredns_%[2]s_linux_%s.tgz", releases, version, runtime.GOARCH)
	return releasedEntry("coredns", version, url, url+".sha256")
}

func traefikEntry(version, releases string) cache.Entry {
	stem := fmt.Sprintf("%s/v%[2]s/traefik_v%[2]s_", releases, version)
	return releasedEntry("traefik", version, stem+"linux_"+runtime.GOARCH+".tar.gz", stem+"checksums.txt")
}

// releasedEntry is one program, from conda-forge or else from its makers' archive at url.
func releasedEntry(program, version, url, sums string) cache.Entry {
	return cache.Entry{
		Name:   program + "-" + version,
		Recipe: []string{runtime.GOARCH},
		Build: func(ctx context.Context, out, scratch string) error {
			if haveConda() {
				return fromConda(ctx, []string{program}, version, []string{program}, out, scratch)
			}
			archive := filepath.Join(scratch, "archive")
			if err := download(ctx, url, sums, archive); err != nil {
				return err
			}
			if err := extractProgram(archive, program, out); err != nil {
				return fmt.Errorf("%s: %w", url, err)
			}
			return nil
		},
	}
}

func extractProgram(archive, program, out string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	plain, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	for members := tar.NewReader(plain); ; {
		header, err := members.Next()
		switch {
		case errors.Is(err, io.EOF):
			return fmt.Errorf("the archive holds no %s", program)
		case err != nil:
			return err
		case header.Typeflag == tar.TypeReg && path.Base(header.Name) == program:
			return files.WriteProgram(filepath.Join(out, program), members)
		}
	}
}
