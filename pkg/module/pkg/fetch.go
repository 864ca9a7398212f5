package pkg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/module/internal/proxy"
	"github.com/hakube/hakube/pkg/module/internal/source"
	"github.com/hakube/hakube/pkg/module/pkg/internal/manager"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

const (
	maxDownload     = 512 << 20
	downloadTimeout = 10 * time.Minute
)

// packageFile is an item of sources.
type packageFile request

// UnmarshalValue reads "name: URL".
func (f *packageFile) UnmarshalValue(v value.Value, _ value.Origin) error {
	if d, ok := v.(*value.Dict); ok && d.Len() == 1 {
		given, _ := d.Get(d.Keys()[0])
		f.name = d.KeyText(d.Keys()[0])
		f.source, _ = given.(string)
	}
	if f.source == "" {
		return errors.New("give each item as name: URL or path")
	}
	return checkName(f.name)
}

// fetchPackage puts a request's file into folder, and checks that it holds that package.
func (s *session) fetchPackage(ctx context.Context, r request, folder string) (string, error) {
	data, err := fetch(ctx, s.env, r.source)
	if err != nil {
		return "", err
	}
	// The managers know a file by its ending.
	base, _, _ := strings.Cut(r.name, ":")
	path := filepath.Join(folder, strings.ReplaceAll(r.name, ":", "_")+".rpm")
	if s.Kind == manager.Apt {
		path = strings.TrimSuffix(path, "rpm") + "deb"
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return "", err
	}
	name, err := s.NameOf(ctx, path)
	switch {
	case err != nil:
		return "", fmt.Errorf("the source of %s is not a package for %s: %w", r.name, s.Kind, err)
	case name != base && name+filepath.Ext(base) != base:
		return "", fmt.Errorf("the source of %s holds the package %s", r.name, name)
	}
	return path, nil
}

func isRemote(url string) bool {
	return strings.HasPrefix(url, "http://") || strings.HasPrefix(url, "https://")
}

// fetch reads a source. A download goes through the proxy, as the package manager's do.
func fetch(ctx context.Context, env *state.Env, url string) ([]byte, error) {
	if !isRemote(url) {
		content, err := (&source.Args{Source: []string{url}}).Read(ctx, env)
		return content.Data, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, downloadTimeout, fmt.Errorf("not downloaded within %s", downloadTimeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, fmt.Errorf("%s is not a URL", url)
	}
	response, err := proxy.Client(env).Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: the server answered %s", url, response.Status)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxDownload+1))
	if len(data) > maxDownload {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", url, maxDownload>>20)
	}
	return data, err
}
