package artifact

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/hakube/hakube/pkg/internal/digest"
)

// An archive is a tar file of these members, in this order. Every later format
// must also begin with a list that names its format.
const (
	listMember    = "hakube-artifacts.json"
	listSumMember = "hakube-artifacts.sha256"
	// blobMembers is followed by a digest. Entries with the same content share one.
	blobMembers = "blobs/"

	archiveFormat = 1
	maxListSize   = 4 << 20
)

// ErrNoArchive is wrapped by errors about input that does not even begin as an archive.
var ErrNoArchive = errors.New(`it is not a file that "hkmaster artifact export" wrote`)

// Export writes refs to w as an archive, which is the same for the same
// entries. It fails if a stored file no longer has its digest.
func (s *Store) Export(w io.Writer, refs []Ref) (entries []Entry, err error) {
	for _, ref := range refs {
		e, ok := s.Lookup(ref)
		if !ok {
			return nil, fmt.Errorf("%s is %w", ref, ErrNotStored)
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, compareEntries)
	entries = slices.Compact(entries)
	list, err := json.MarshalIndent(indexFile{archiveFormat, entries}, "", "  ")
	if err != nil {
		return nil, err
	}
	archive := tar.NewWriter(w)
	if err := writeText(archive, listMember, list); err != nil {
		return nil, err
	}
	if err := writeText(archive, listSumMember, sumLine(list)); err != nil {
		return nil, err
	}
	written := map[string]bool{}
	for _, e := range entries {
		if written[e.Digest] {
			continue
		}
		if err := s.writeBlob(archive, e); err != nil {
			return nil, fmt.Errorf("%s: %w", e.Ref, err)
		}
		written[e.Digest] = true
	}
	return entries, archive.Close()
}

// sumLine is as sha256sum writes it.
func sumLine(list []byte) []byte { return []byte(digest.Of(list) + "  " + listMember + "\n") }

func writeText(archive *tar.Writer, name string, text []byte) error {
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(text))}); err != nil {
		return err
	}
	_, err := archive.Write(text)
	return err
}

func (s *Store) writeBlob(archive *tar.Writer, e Entry) error {
	blob, err := s.Blob(e.Digest)
	if err != nil {
		return err
	}
	defer func() { _ = blob.Close() }()
	if err := archive.WriteHeader(&tar.Header{Name: blobMembers + e.Digest, Mode: 0o644, Size: e.Size}); err != nil {
		return err
	}
	hash := sha256.New()
	if _, err := io.Copy(io.MultiWriter(hash, archive), io.LimitReader(blob, e.Size)); err != nil {
		return err
	}
	if hex.EncodeToString(hash.Sum(nil)) != e.Digest {
		return errors.New(`its stored file is damaged: replace it with "hkmaster artifact add", or remove it`)
	}
	return nil
}

// IsArchive tells whether r begins as an archive of any format does.
func IsArchive(r io.Reader) bool {
	header, err := tar.NewReader(r).Next()
	return err == nil && header.Name == listMember
}

// readList reads the members before the blobs.
func readList(archive *tar.Reader) ([]Entry, error) {
	if header, err := archive.Next(); err != nil || header.Name != listMember {
		return nil, ErrNoArchive
	}
	text, err := io.ReadAll(io.LimitReader(archive, maxListSize))
	if err != nil {
		return nil, damaged("%w", err)
	}
	var list indexFile
	// Unmarshal fills in the format even if the entries have another shape.
	malformed := json.Unmarshal(text, &list)
	if list.Format > archiveFormat {
		return nil, fmt.Errorf("it has format %d, and this release reads up to %d: use a newer hkmaster, or export with this release", list.Format, archiveFormat)
	}
	want := sumLine(text)
	if header, err := archive.Next(); err != nil || header.Name != listSumMember {
		return nil, damaged("%s is missing", listSumMember)
	}
	if sum, err := io.ReadAll(io.LimitReader(archive, int64(len(want))+1)); err != nil || !slices.Equal(sum, want) {
		return nil, damaged("its list of artifacts does not have its digest")
	}
	if malformed != nil || list.Format != archiveFormat {
		return nil, damaged("its list of artifacts is malformed")
	}
	listed := map[Ref]bool{}
	for _, e := range list.Entries {
		if err := e.Validate(); err != nil {
			return nil, damaged("%w", err)
		}
		if listed[e.Ref] || !digest.Valid(e.Digest) {
			return nil, damaged("%s is listed twice, or has no digest", e.Ref)
		}
		listed[e.Ref] = true
	}
	return list.Entries, nil
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("it is damaged or cut short (%w): copy or export it again", fmt.Errorf(format, args...))
}
