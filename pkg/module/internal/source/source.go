// Package source reads what a state's "source" names, and renders it if it is a template.
package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/state"
)

const maxSize = 512 << 20

// Args are the arguments that name a source.
type Args struct {
	Source     Sources  `arg:"source" doc:"A salt:// or http(s):// URL or an absolute path; of a list, the first that exists."`
	Hash       Checksum `arg:"source_hash" doc:"What the source must hash to, as sha256=HEX or HEX, or a file of checksums. Downloads need one."`
	HashName   string   `arg:"source_hash_name" doc:"The name to look for in a file of checksums; by default the source's."`
	SkipVerify bool     `arg:"skip_verify" doc:"Download without a source_hash."`
	VerifySSL  *bool    `arg:"verify_ssl" doc:"false accepts any certificate from the server."`
}

// Content is a source that was found.
type Content struct {
	// Name is the path within the state tree, or else the source as given.
	Name string
	// URL is the source as given.
	URL  string
	Data []byte
}

// Read returns the first of the sources that exists.
func (a *Args) Read(ctx context.Context, env *state.Env) (Content, error) {
	for _, source := range a.Source {
		if isRemote(source) && !a.Hash.IsSet() && !a.SkipVerify {
			return Content{}, fmt.Errorf("source %s: a download needs source_hash, or skip_verify", source)
		}
		content, err := a.read(ctx, env, source)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return Content{}, fmt.Errorf("source %s: %w", source, err)
		}
		if err := a.verify(ctx, env, content); err != nil {
			return Content{}, err
		}
		return content, nil
	}
	const notFound = "source not found: %s"
	// An earlier state can supply a file on the machine, but none in the state tree.
	if slices.ContainsFunc(a.Source, func(s string) bool { return !strings.HasPrefix(s, "salt://") }) {
		return Content{}, state.Missing(notFound, strings.Join(a.Source, ", "))
	}
	return Content{}, fmt.Errorf(notFound, strings.Join(a.Source, ", "))
}

func (a *Args) read(ctx context.Context, env *state.Env, source string) (Content, error) {
	content := Content{Name: source, URL: source}
	err := checkURL(source)
	switch {
	case err != nil:
	case isRemote(source):
		content.Data, err = download(ctx, source, a.VerifySSL == nil || *a.VerifySSL)
	case !strings.HasPrefix(source, "salt://"):
		content.Data, err = readLocal(strings.TrimPrefix(source, "file://"))
	case env.Tree == nil:
		err = fs.ErrNotExist
	default:
		if content.Name, err = TreePath(source); err == nil {
			content.Data, err = fs.ReadFile(env.Tree, content.Name)
		}
	}
	return content, err
}

// Mode returns the permissions that the source has where it lies.
func (c Content) Mode(env *state.Env) (fs.FileMode, error) {
	var info fs.FileInfo
	var err error
	switch {
	case isRemote(c.URL):
		err = errors.New("a download has no mode to keep")
	case strings.HasPrefix(c.URL, "salt://"):
		info, err = fs.Stat(env.Tree, c.Name)
	default:
		info, err = os.Stat(strings.TrimPrefix(c.URL, "file://"))
	}
	if err != nil {
		return 0, err
	}
	return info.Mode().Perm(), nil
}

func readLocal(name string) ([]byte, error) {
	switch info, err := os.Stat(name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > maxSize:
		return nil, errTooLarge
	}
	return os.ReadFile(name)
}

var errTooLarge = fmt.Errorf("larger than the limit of %d MiB", maxSize>>20)
