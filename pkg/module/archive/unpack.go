package archive

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
)

// syncsAtOnce lets the file system commit many files together.
const syncsAtOnce = 16

// staging fills a folder that no write can leave, whatever links it holds. Every file is first written under a hidden
// name, so until commit all can be taken back.
type staging struct {
	root     *os.Root
	uid, gid int
	// files maps each member that is no directory to its hidden name; asides lists those of the obstacles.
	files    map[string]string
	asides   []string
	dirModes map[string]fs.FileMode
	undo     []func() error
}

// unpack leaves dir as it was if the archive cannot be written out in full.
func (a archive) unpack(ctx context.Context, dir string, members []member, found survey, owner hostfile.Attributes) error {
	s := staging{files: map[string]string{}, dirModes: map[string]fs.FileMode{}}
	s.uid, s.gid = owner.Owner()
	for missing := filepath.Clean(dir); isMissing(missing); missing = filepath.Dir(missing) {
		s.undo = slices.Insert(s.undo, 0, func() error { return os.Remove(missing) })
	}
	err := hostfile.MakeDirs(dir, owner)
	if err == nil {
		s.root, err = os.OpenRoot(dir)
	}
	if err != nil {
		return errors.Join(err, s.takeBack())
	}
	defer func() { _ = s.root.Close() }()
	if err = s.prepareFolders(members, found); err == nil {
		err = a.walk(ctx, s.stage)
	}
	if err == nil {
		err = s.sync(members, func(m member) (string, bool) { return s.files[m.name], m.mode.IsRegular() })
	}
	if err == nil {
		err = s.commit(members)
	}
	if err != nil {
		return errors.Join(err, s.takeBack())
	}
	return s.finish(members)
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func (s *staging) takeBack() (err error) {
	for _, undo := range slices.Backward(s.undo) {
		if failed := undo(); !errors.Is(failed, fs.ErrNotExist) {
			err = cmp.Or(err, failed)
		}
	}
	return err
}

func hiddenBeside(name string) string { return path.Join(path.Dir(name), ".hakube-"+rand.Text()) }

func (s *staging) prepareFolders(members []member, found survey) error {
	for _, name := range found.obstacles {
		aside := hiddenBeside(name)
		if err := s.root.Rename(name, aside); err != nil {
			return err
		}
		s.asides, s.undo = append(s.asides, aside), append(s.undo, func() error { return s.root.Rename(aside, name) })
	}
	for _, m := range members {
		if !m.mode.IsDir() || !found.absent[m.name] {
			continue
		}
		if err := s.root.Mkdir(m.name, 0o700); err != nil {
			return err
		}
		s.undo = append(s.undo, func() error { return s.root.RemoveAll(m.name) })
		if err := errors.Join(s.root.Lchown(m.name, s.uid, s.gid), s.root.Chmod(m.name, m.mode.Perm()|0o700)); err != nil {
			return err
		}
	}
	return nil
}

func (s *staging) stage(m member, content io.Reader) (err error) {
	if m.mode.IsDir() {
		s.dirModes[m.name] = m.mode.Perm()
		return nil
	}
	hidden := hiddenBeside(m.name)
	s.undo = append(s.undo, func() error { return s.root.Remove(hidden) })
	switch {
	case m.isSymlink():
		err = s.root.Symlink(m.link, hidden)
	case m.isHardLink():
		err = s.root.Link(s.files[m.link], hidden)
	default:
		err = s.write(hidden, m, content)
	}
	if err == nil {
		err = s.root.Lchown(hidden, s.uid, s.gid)
	}
	if earlier, twice := s.files[m.name]; err == nil && twice {
		err = s.root.Remove(earlier)
	}
	if s.files[m.name] = hidden; err != nil {
		return fmt.Errorf("unpacking %q: %w", m.name, err)
	}
	return nil
}

// write keeps the time of last change, by which make and its kin decide what to build again.
func (s *staging) write(name string, m member, content io.Reader) error {
	file, err := s.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(m.mode.Perm()), file.Close(), s.root.Chtimes(name, time.Time{}, m.modified))
}

func (s *staging) sync(members []member, pick func(member) (name string, wanted bool)) error {
	var group errgroup.Group
	group.SetLimit(syncsAtOnce)
	for _, m := range members {
		if name, wanted := pick(m); wanted {
			group.Go(func() error {
				file, err := s.root.Open(name)
				if err != nil {
					return err
				}
				return errors.Join(file.Sync(), file.Close())
			})
		}
	}
	return group.Wait()
}

// commit gives the files their names. A file that is replaced keeps a hidden name until all are in place.
func (s *staging) commit(members []member) error {
	for _, m := range members {
		if m.mode.IsDir() {
			continue
		}
		old := hiddenBeside(m.name)
		// Where hard links are not to be had, a replaced file cannot be brought back.
		if err := s.root.Link(m.name, old); err == nil {
			s.asides = append(s.asides, old)
			s.undo = append(s.undo, func() error { return errors.Join(s.root.Rename(old, m.name), s.root.RemoveAll(old)) })
		} else if errors.Is(err, fs.ErrNotExist) {
			s.undo = append(s.undo, func() error { return s.root.Remove(m.name) })
		}
		if err := s.root.Rename(s.files[m.name], m.name); err != nil {
			return fmt.Errorf("unpacking %q: %w", m.name, err)
		}
	}
	return nil
}

func (s *staging) finish(members []member) (err error) {
	for _, aside := range s.asides {
		err = cmp.Or(err, s.root.RemoveAll(aside))
	}
	folders := append([]member{{name: ".", mode: fs.ModeDir}}, members...)
	err = cmp.Or(err, s.sync(folders, func(m member) (string, bool) { return m.name, m.mode.IsDir() }))
	// A read-only directory gets its mode once it is filled.
	for _, m := range slices.Backward(members) {
		if mode, listed := s.dirModes[m.name]; listed {
			err = cmp.Or(err, s.root.Chmod(m.name, mode))
		}
	}
	return err
}
