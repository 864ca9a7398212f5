package source

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

// Sources are the places where a file may be.
type Sources []string

// UnmarshalValue reads one source or a list, and refuses the kinds that cannot be read.
func (s *Sources) UnmarshalValue(v value.Value, _ value.Origin) error {
	items := []value.Value{v}
	if list, ok := v.(*value.List); ok {
		items = list.Items
	}
	*s = make(Sources, len(items))
	for i, item := range items {
		url, ok := item.(string)
		if !ok {
			return errors.New("must be a URL or a path, or a list of them; give the checksum in source_hash")
		}
		if err := checkURL(url); err != nil {
			return err
		}
		(*s)[i] = url
	}
	return nil
}

func isRemote(url string) bool {
	return strings.HasPrefix(url, "http://") || strings.HasPrefix(url, "https://")
}

func checkURL(url string) error {
	switch {
	case strings.HasPrefix(url, "salt://"):
		_, err := TreePath(url)
		return err
	case isRemote(url), strings.HasPrefix(strings.TrimPrefix(url, "file://"), "/"):
		return nil
	}
	return errors.New("want a salt://, file://, http:// or https:// URL, or an absolute path")
}

// TreePath returns the path within the state tree that a salt:// URL names.
func TreePath(url string) (string, error) {
	name, ok := strings.CutPrefix(url, "salt://")
	if !ok {
		return "", errors.New("want a salt:// URL")
	}
	name, environment, named := strings.Cut(name, "?saltenv=")
	if named && environment != "base" {
		return "", errors.New("saltenv: only base exists; use several roots in place of environments")
	}
	if name = path.Clean(strings.TrimLeft(name, "/")); !fs.ValidPath(name) {
		return "", errors.New("the path leaves the state tree")
	}
	return name, nil
}
