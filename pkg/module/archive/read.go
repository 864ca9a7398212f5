package archive

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

// archive is a packed file, and how to read it.
type archive struct {
	data []byte
	// format is "tar", "zip", or "" for either.
	format string
	// strip is how many leading parts of each name are dropped.
	strip int
}

// member is one entry of an archive.
type member struct {
	name     string
	mode     fs.FileMode
	size     int64
	modified time.Time
	// link is the target of a symbolic link, or the member that a hard link shares its content with.
	link string
}

func (m member) isSymlink() bool  { return m.mode&fs.ModeSymlink != 0 }
func (m member) isHardLink() bool { return m.link != "" && !m.isSymlink() }

// walkRaw visits the members as they are stored, unchecked.
func (a archive) walkRaw(ctx context.Context, visit func(member, io.Reader) error) error {
	startsWith := func(magic string) bool { return bytes.HasPrefix(a.data, []byte(magic)) }
	var stream io.Reader = bytes.NewReader(a.data)
	var err error
	switch {
	case a.format == "zip" || (a.format == "" && (startsWith("PK\x03\x04") || startsWith("PK\x05\x06"))):
		return walkZip(a.data, func(m member, content io.Reader) error { return visit(m, a.metered(ctx, content)) })
	case startsWith("\x1f\x8b"):
		stream, err = gzip.NewReader(stream)
	case startsWith("BZh"):
		stream = bzip2.NewReader(stream)
	case startsWith("\xfd7zXZ"):
		stream, err = xz.NewReader(stream, maxWindow)
	case startsWith("\x28\xb5\x2f\xfd"):
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(stream, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow)); err == nil {
			defer decoder.Close()
			stream = decoder
		}
	}
	if err != nil {
		return err
	}
	return walkTar(a.metered(ctx, stream), visit)
}

func walkTar(stream io.Reader, visit func(member, io.Reader) error) error {
	reader := tar.NewReader(stream)
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			// A compressed stream's checksum comes after the padding.
			_, err = io.Copy(io.Discard, io.LimitReader(stream, 1<<20))
			return err
		} else if err != nil {
			return fmt.Errorf("not a whole tar or zip archive: %w", err)
		}
		m := member{name: header.Name, mode: header.FileInfo().Mode(), size: header.Size, modified: header.ModTime}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader:
			continue
		case tar.TypeLink, tar.TypeSymlink:
			m.link = header.Linkname
		}
		if err := visit(m, reader); err != nil {
			return err
		}
	}
}

func walkZip(data []byte, visit func(member, io.Reader) error) error {
	// The reader holds the whole index in memory, so its entries are counted first.
	if bytes.Count(data, []byte("PK\x01\x02")) > maxMembers {
		return errTooMany
	}
	reader, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	for _, file := range reader.File {
		if file.Flags&1 != 0 {
			return fmt.Errorf("%.200q is encrypted, which is not supported", file.Name)
		}
		if err := visitZipped(file, visit); err != nil {
			return err
		}
	}
	return nil
}

func visitZipped(file *zip.File, visit func(member, io.Reader) error) error {
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	// Archives made on Windows claim that everyone may write.
	m := member{name: file.Name, mode: file.Mode() &^ 0o022, size: int64(min(file.UncompressedSize64, maxUnpacked+1)), modified: file.Modified}
	if m.mode.IsDir() {
		m.mode |= 0o700 | m.mode&0o044>>2
	}
	if m.isSymlink() {
		target, err := io.ReadAll(io.LimitReader(content, maxName+1))
		if err != nil {
			return err
		}
		m.link = string(target)
	}
	return visit(m, content)
}
