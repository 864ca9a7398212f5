package archive

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
)

// survey is an archive's paths held against a folder.
type survey struct {
	// absent holds the paths that are to be made: missing ones, obstacles, and all beneath either.
	absent map[string]bool
	// obstacles exist as another kind of file.
	obstacles []string
	// misowned are present with another owner than the one asked for.
	misowned []string
	// link is a link through which the archive's files would go, if there is one.
	link string
}

// surveyFolder refuses, before anything is written, a path that is in the way, unless it may be replaced, and a
// link that would point out of dir.
func surveyFolder(dir string, members []member, owner hostfile.Attributes, replace bool) (survey, error) {
	s := survey{absent: map[string]bool{}}
	root, err := os.OpenRoot(dir)
	if s.absent["."] = errors.Is(err, fs.ErrNotExist); err == nil {
		defer func() { _ = root.Close() }()
	} else if !s.absent["."] {
		return s, err
	}
	behindLink := map[string]bool{}
	for _, m := range members {
		parent := path.Dir(m.name)
		behindLink[m.name] = behindLink[parent]
		if m.isSymlink() && behindLink[m.name] && slices.Contains(strings.Split(m.link, "/"), "..") {
			return s, fmt.Errorf("in %s, the link %s would lie behind another, so it might point out of the folder", dir, m.name)
		}
		if s.absent[m.name] = s.absent[parent]; s.absent[m.name] {
			continue
		}
		info, err := root.Lstat(m.name)
		if s.absent[m.name] = errors.Is(err, fs.ErrNotExist); s.absent[m.name] {
			continue
		} else if err != nil {
			return s, fmt.Errorf("in %s: %w", dir, err)
		}
		trouble := "is a directory on one side and not on the other"
		if m.mode.IsDir() && info.Mode().Type() == fs.ModeSymlink {
			if target, err := root.Stat(m.name); err == nil && target.IsDir() {
				behindLink[m.name], s.link = true, m.name
				continue
			}
			trouble = "is a link that leads to no directory inside that folder"
		}
		switch {
		case info.IsDir() != m.mode.IsDir() && !replace:
			return s, fmt.Errorf("in %s, %s %s; remove it first, or set force", dir, m.name, trouble)
		case info.IsDir() != m.mode.IsDir():
			s.absent[m.name], s.obstacles = true, append(s.obstacles, m.name)
		case !owner.Fits(info):
			s.misowned = append(s.misowned, m.name)
		}
	}
	maps.DeleteFunc(s.absent, func(_ string, absent bool) bool { return !absent })
	return s, nil
}

// addMisowned adds all that lies in top, a path within dir, whether or not the archive has it.
func (s *survey) addMisowned(dir, top string, owner hostfile.Attributes) error {
	return inFolder(dir, func(root *os.Root) error {
		return fs.WalkDir(root.FS(), top, func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			info, err := entry.Info()
			if err == nil && !owner.Fits(info) {
				s.misowned = append(s.misowned, name)
			}
			return err
		})
	})
}

func inFolder(dir string, work func(*os.Root) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	return errors.Join(work(root), root.Close())
}

func reown(dir string, names []string, owner hostfile.Attributes) error {
	uid, gid := owner.Owner()
	return inFolder(dir, func(root *os.Root) error {
		for _, name := range names {
			if err := root.Lchown(name, uid, gid); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		return nil
	})
}

// removeStrays removes what the archive lacks: beneath its own folders, and with everywhere set, also beside them.
func removeStrays(dir string, members []member, everywhere bool) error {
	own := map[string]bool{".": true}
	for _, m := range members {
		own[m.name] = true
	}
	return inFolder(dir, func(root *os.Root) error {
		return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || own[name] {
				return err
			}
			if everywhere || strings.Contains(name, "/") {
				err = root.RemoveAll(name)
			}
			if err == nil && entry.IsDir() {
				return fs.SkipDir
			}
			return err
		})
	})
}
