package artifact

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

// ArchiveError is a fault of an archive, and not of the store's disk.
type ArchiveError struct{ error }

func (e ArchiveError) Unwrap() error { return e.error }

// Import stores all that an archive lists, or nothing, and gives the entries as
// they are now stored. Unless replace is set, it refuses an archive in which a
// stored Ref has other content. It holds no file in memory.
func (s *Store) Import(r io.Reader, replace bool) ([]Entry, error) {
	archive := tar.NewReader(r)
	entries, err := readList(archive)
	if err != nil {
		return nil, ArchiveError{err}
	}
	if err := s.checkClashes(entries, replace); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(s.incomingDir(), "import-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }() // or else the next Open does
	if err := s.unpack(archive, entries, dir); err != nil {
		if _, ofDisk := errors.AsType[*fs.PathError](err); !ofDisk {
			err = ArchiveError{err}
		}
		return nil, err
	}
	return s.commitAll(entries, dir, replace)
}

// sameContent takes two tarballs of one image for the same, since each pull may pack it differently.
func sameContent(a, b Entry) bool {
	return a.Digest == b.Digest || a.ImageID != "" && a.ImageID == b.ImageID
}

func (s *Store) checkClashes(entries []Entry, replace bool) error {
	var clashes []string
	for _, e := range entries {
		if old, stored := s.Lookup(e.Ref); stored && !replace && !sameContent(old, e) {
			clashes = append(clashes, e.String())
		}
	}
	if len(clashes) > 0 {
		return ArchiveError{fmt.Errorf("the store has other content for %s: --replace takes the file's", strings.Join(clashes, ", "))}
	}
	return nil
}

// unpack leaves each blob in dir under its digest, verified and synced.
func (s *Store) unpack(archive *tar.Reader, entries []Entry, dir string) error {
	awaited := map[string][]Entry{}
	for _, e := range entries {
		awaited[blobMembers+e.Digest] = append(awaited[blobMembers+e.Digest], e)
	}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return damaged("%w", err)
		}
		sharers := awaited[header.Name]
		if sharers == nil {
			return damaged("it holds %.100q, which it does not list, or holds it twice", header.Name)
		}
		delete(awaited, header.Name)
		if err := s.unpackBlob(archive, sharers, dir); err != nil {
			return err
		}
	}
	for _, e := range entries {
		if awaited[blobMembers+e.Digest] != nil {
			return damaged("%s is missing", e.Ref)
		}
	}
	return nil
}

func (s *Store) unpackBlob(r io.Reader, sharers []Entry, dir string) (err error) {
	first := sharers[0]
	f, err := os.OpenFile(filepath.Join(dir, first.Digest), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	got, err := s.receive(Ref{}, io.LimitReader(r, first.Size), f)
	if _, ofDisk := errors.AsType[*fs.PathError](err); ofDisk {
		return err
	} else if err != nil {
		return damaged("%s: %w", first.Ref, err)
	}
	for _, e := range sharers {
		if got.Digest != e.Digest || got.Size != e.Size {
			return damaged("%s does not have its digest", e.Ref)
		}
		var id string
		if e.Name == Image {
			if id, err = ImageID(e.Ref, io.NewSectionReader(f, 0, e.Size)); err != nil {
				return damaged("%s: %w", e.Ref, err)
			}
		}
		if id != e.ImageID {
			return damaged("%s does not have its image id", e.Ref)
		}
	}
	return nil
}

// commitAll moves the blobs in dir into place, and names them all in one change of the index.
func (s *Store) commitAll(entries []Entry, dir string, replace bool) (stored []Entry, err error) {
	s.changing.Lock()
	defer s.changing.Unlock()
	if err := s.checkClashes(entries, replace); err != nil {
		return nil, err
	}
	next, moved := maps.Clone(s.index()), map[string]bool{}
	var displaced []string
	defer func() {
		for _, sum := range displaced {
			moved[sum] = true
		}
		for sum := range moved {
			_ = s.discardUnused(sum) // or else the next Open does
		}
	}()
	for _, e := range entries {
		// A blob that is stored already is moved too, which mends one that has rotted.
		if !moved[e.Digest] {
			if err := os.Rename(filepath.Join(dir, e.Digest), s.blobPath(e.Digest)); err != nil {
				return nil, err
			}
			moved[e.Digest] = true
		}
		old, existed := next[e.Ref]
		if existed && sameContent(old, e) {
			e = old // the cluster map may name its digest
		} else if existed {
			displaced = append(displaced, old.Digest)
		}
		next[e.Ref], stored = e, append(stored, e)
	}
	if err := syncDir(s.blobDir()); err != nil {
		return nil, err
	}
	return stored, s.publish(next)
}
