package source

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/state"
)

const downloadTimeout = 10 * time.Minute

// ReadKept is Read, but keeps a download that has a source_hash in the minion's folder, and uses that while it matches.
func (a *Args) ReadKept(ctx context.Context, env *state.Env) (Content, error) {
	if env.DataDir == "" || len(a.Source) != 1 || !isRemote(a.Source[0]) || !a.Hash.IsSet() {
		return a.Read(ctx, env)
	}
	url := a.Source[0]
	path := filepath.Join(env.DataDir, "downloads", digest.Of([]byte(url)))
	if kept, err := os.ReadFile(path); err == nil && a.Expects(ctx, env, kept) {
		return Content{Name: url, URL: url, Data: kept}, nil
	}
	content, err := a.Read(ctx, env)
	if err == nil && !env.Test {
		// Without the copy, the next run only downloads again.
		_ = hostfile.Write(hostfile.File{Path: path, Content: content.Data, Mode: new(schema.Mode(0o600)), MakeDirs: true})
	}
	return content, err
}

func download(ctx context.Context, url string, verifyServer bool) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, downloadTimeout, fmt.Errorf("not downloaded within %s", downloadTimeout))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	// The checksum is of the file as it lies on the server, not of what a transport would unpack.
	request.Header.Set("Accept-Encoding", "identity")
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig, transport.DisableKeepAlives = &tls.Config{InsecureSkipVerify: !verifyServer}, true
	response, err := (&http.Client{Transport: transport}).Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	switch {
	case response.StatusCode == http.StatusNotFound:
		return nil, fs.ErrNotExist
	case response.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("the server answered %s", response.Status)
	case response.ContentLength > maxSize:
		return nil, errTooLarge
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxSize+1))
	if len(data) > maxSize {
		return nil, errTooLarge
	}
	return data, err
}
