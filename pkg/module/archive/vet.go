package archive

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// walk visits the members that are to be unpacked, each with a clean name inside the destination.
func (a archive) walk(ctx context.Context, visit func(member, io.Reader) error) error {
	var count, size int64
	return a.walkRaw(ctx, func(m member, content io.Reader) error {
		count, size = count+1, size+min(max(m.size, 0), maxUnpacked+1)
		if err := checkName(m); err != nil {
			return err
		}
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case count > maxMembers:
			return errTooMany
		case size > a.room():
			return a.errTooLarge()
		case !filepath.IsLocal(m.name) || (m.isHardLink() && !filepath.IsLocal(m.link)):
			return fmt.Errorf("%q leaves the folder", m.name)
		case m.mode.Type() != 0 && m.mode.Type() != fs.ModeDir && m.mode.Type() != fs.ModeSymlink:
			return fmt.Errorf("%q is not a file, directory or link", m.name)
		}
		if m.name = a.stripped(m.name); m.name == "." {
			return nil
		}
		if m.isHardLink() {
			m.link = a.stripped(m.link)
		}
		if m.isSymlink() && !pointsInside(m) {
			return fmt.Errorf("the link %q points out of the folder", m.name)
		}
		return visit(m, content)
	})
}

// stripped counts a leading "./" as a part, as tar does, and returns "." if nothing is left.
func (a archive) stripped(name string) string {
	parts := strings.Split(path.Clean(name), "/")
	if strings.HasPrefix(name, "./") {
		parts = slices.Insert(parts, 0, ".")
	}
	return path.Clean(strings.Join(parts[min(a.strip, len(parts)):], "/"))
}

// pointsInside allows ".." only at the start of a target: later on it might follow another link, and climb from
// wherever that leads.
func pointsInside(m member) bool {
	parts := strings.Split(m.link, "/")
	firstName := slices.IndexFunc(parts, func(part string) bool { return part != ".." && part != "." })
	if m.link == "" || path.IsAbs(m.link) || (firstName >= 0 && slices.Contains(parts[firstName:], "..")) {
		return false
	}
	return filepath.IsLocal(path.Join(path.Dir(m.name), m.link))
}

// list reads the whole archive, and returns its paths only if every one of them is sound and safe to unpack.
// Each comes once, after the folder that holds it, which the archive may only imply.
func (a archive) list(ctx context.Context) ([]member, error) {
	var members []member
	kinds := map[string]fs.FileMode{".": fs.ModeDir}
	var add func(m member) error
	add = func(m member) error {
		if kind, seen := kinds[m.name]; seen && kind != m.mode.Type() {
			return fmt.Errorf("%q occurs twice, as different kinds of file", m.name)
		} else if seen {
			return nil
		}
		dir := path.Dir(m.name)
		if kind, seen := kinds[dir]; seen && kind != fs.ModeDir {
			return fmt.Errorf("%q lies beneath %q, which is no directory", m.name, dir)
		} else if !seen {
			if err := add(member{name: dir, mode: fs.ModeDir | 0o755}); err != nil {
				return err
			}
		}
		if members, kinds[m.name] = append(members, m), m.mode.Type(); len(members) > maxMembers {
			return errTooMany
		}
		return nil
	}
	links := map[string]string{}
	err := a.walk(ctx, func(m member, content io.Reader) error {
		if kind, seen := kinds[m.link]; m.isHardLink() && (!seen || kind != 0 || !m.mode.IsRegular()) {
			return fmt.Errorf("the hard link %q names no earlier file", m.name)
		}
		if m.isSymlink() {
			if earlier, seen := links[m.name]; seen && earlier != m.link {
				return fmt.Errorf("the link %q occurs twice, with different targets", m.name)
			}
			links[m.name] = m.link
		}
		if err := add(m); err != nil {
			return err
		}
		_, err := io.Copy(io.Discard, content)
		return err
	})
	if err == nil && len(members) == 0 {
		err = errors.New("it holds nothing to unpack")
	}
	if err != nil {
		return nil, err
	}
	return members, nil
}
