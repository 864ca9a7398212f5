package tree

import (
	"io/fs"
	"os"
)

// ReadLink implements fs.ReadLinkFS, from the first layer that has the name.
func (l layers) ReadLink(name string) (string, error) {
	for _, layer := range l {
		if _, err := fs.Lstat(layer, name); !absent(err) {
			return fs.ReadLink(layer, name)
		}
	}
	return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrNotExist}
}

// Lstat implements fs.ReadLinkFS.
func (l layers) Lstat(name string) (fs.FileInfo, error) {
	for _, layer := range l {
		if info, err := fs.Lstat(layer, name); !absent(err) {
			return info, err
		}
	}
	return fs.Stat(l, name)
}

// ReadLink implements fs.ReadLinkFS.
func (r root) ReadLink(name string) (string, error) { return within(r, name, (*os.Root).Readlink) }

// Lstat implements fs.ReadLinkFS.
func (r root) Lstat(name string) (fs.FileInfo, error) { return within(r, name, (*os.Root).Lstat) }

func within[T any](r root, name string, look func(*os.Root, string) (T, error)) (found T, err error) {
	folder, err := os.OpenRoot(string(r))
	if err != nil {
		return found, err
	}
	defer func() { _ = folder.Close() }()
	return look(folder, name)
}
