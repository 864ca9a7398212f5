package archive

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
)

const (
	// maxMembers counts the folders that names imply too.
	maxMembers  = 200_000
	maxUnpacked = 8 << 30
	// Beyond freeUnpacked, an archive may hold maxRatio times its own size.
	freeUnpacked = 256 << 20
	maxRatio     = 200
	maxName      = 4096
	maxNamePart  = 255
	maxDepth     = 128
	// maxWindow bounds the memory that xz and zstd ask for.
	maxWindow = 128 << 20
)

var errTooMany = fmt.Errorf("it passes the limit of %d members", maxMembers)

// room is how many bytes the archive may unpack to.
func (a archive) room() int64 {
	return min(max(freeUnpacked, maxRatio*int64(len(a.data))), maxUnpacked)
}

func (a archive) errTooLarge() error {
	return fmt.Errorf("it passes the limit of %d MiB unpacked: %d times its size, but at least %d MiB and at most %d GiB",
		a.room()>>20, maxRatio, freeUnpacked>>20, maxUnpacked>>30)
}

// metered ends a stream that passes the limit, as one of headers alone can, or that outlives ctx.
func (a archive) metered(ctx context.Context, stream io.Reader) io.Reader {
	left := a.room()
	return readFunc(func(p []byte) (int, error) {
		if left < 0 {
			return 0, a.errTooLarge()
		}
		if ctx.Err() != nil {
			return 0, context.Cause(ctx)
		}
		n, err := stream.Read(p)
		left -= int64(n)
		return n, err
	})
}

type readFunc func([]byte) (int, error)

func (f readFunc) Read(p []byte) (int, error) { return f(p) }

func checkName(m member) error {
	parts := strings.Split(m.name, "/")
	switch {
	case max(len(m.name), len(m.link)) >= maxName || len(parts) > maxDepth ||
		slices.ContainsFunc(parts, func(part string) bool { return len(part) > maxNamePart }):
		return fmt.Errorf("%.80q passes the limit of %d bytes in a path, %d in a name, or %d levels", m.name, maxName, maxNamePart, maxDepth)
	case strings.Contains(m.name+m.link, "\x00"):
		return fmt.Errorf("%q has a zero byte in its name", m.name)
	}
	return nil
}
