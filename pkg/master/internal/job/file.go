package job

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// A job's file is a row of frames, and only grows:
//
//	length, JobEntry, CRC-32 of the entry, length    the numbers in four bytes, big-endian
//
// The second length lets the last frame be read alone. It is not in the
// database, since there every write would cost a sync.
const (
	suffix     = ".v1"
	frameExtra = 12
	maxEntry   = 64 << 20
	bufferSize = 64 << 10
)

var errTorn = errors.New("an entry is cut short or damaged")

// file is safe for concurrent use. After one failed write it takes no more.
type file struct {
	path string

	mu      sync.Mutex
	handle  *os.File
	pending []byte
	written int64
	err     error

	syncing sync.Mutex
	synced  int64
}

// add buffers an entry.
func (f *file) add(entry *hakubev1.JobEntry) {
	data, err := proto.Marshal(entry)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err == nil {
		f.err = err
	}
	f.pending = append(binary.BigEndian.AppendUint32(f.pending, uint32(len(data))), data...)
	f.pending = binary.BigEndian.AppendUint32(f.pending, crc32.ChecksumIEEE(data))
	if f.pending = binary.BigEndian.AppendUint32(f.pending, uint32(len(data))); len(f.pending) > bufferSize {
		f.write()
	}
}

func (f *file) write() {
	if f.err == nil && f.handle == nil && len(f.pending) > 0 {
		f.handle, f.err = os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	}
	if f.err == nil && len(f.pending) > 0 {
		if _, f.err = f.handle.Write(f.pending); f.err == nil {
			f.written += int64(len(f.pending))
		}
	}
	f.pending = nil
}

// flush makes the entries outlast this process, and gives the size of the file.
func (f *file) flush() (size int64, _ error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.write()
	return f.written, f.err
}

// sync makes the entries outlast this machine's power. Callers that wait together share one sync.
func (f *file) sync() error {
	wanted, err := f.flush()
	f.syncing.Lock()
	defer f.syncing.Unlock()
	if err != nil || f.synced >= wanted {
		return err
	}
	size, _ := f.flush()
	if err = syncPath(f.path); err == nil && f.synced == 0 {
		err = syncPath(filepath.Dir(f.path))
	}
	if err == nil {
		f.synced = size
	}
	return err
}

func syncPath(path string) error {
	opened, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(opened.Sync(), opened.Close())
}

// rest flushes, and frees the descriptor until the next entry.
func (f *file) rest() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.write(); f.handle != nil {
		f.err, f.handle = errors.Join(f.err, f.handle.Close()), nil
	}
}

// discard removes the file for good.
func (f *file) discard(why error) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.err == nil {
		f.err = why
	}
	return os.Remove(f.path)
}

// read visits the entries between two offsets, and gives the end of the last whole one.
func (f *file) read(from, to int64, visit func(*hakubev1.JobEntry) error) (end int64, _ error) {
	opened, err := os.Open(f.path)
	if err != nil {
		return from, err
	}
	defer func() { _ = opened.Close() }()
	frames := bufio.NewReader(io.NewSectionReader(opened, from, to-from))
	for end = from; end < to; {
		entry, size, err := readFrame(frames, to-end)
		if err != nil {
			return end, fmt.Errorf("%s: %w", f.path, err)
		}
		if err := visit(entry); err != nil {
			return end, err
		}
		end += size
	}
	return end, nil
}

func readFrame(r io.Reader, left int64) (entry *hakubev1.JobEntry, size int64, _ error) {
	var length uint32
	if binary.Read(r, binary.BigEndian, &length) != nil || length == 0 || length > maxEntry || int64(length)+frameExtra > left {
		return nil, 0, errTorn
	}
	data, entry := make([]byte, length+8), new(hakubev1.JobEntry)
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, 0, err
	}
	if binary.BigEndian.Uint32(data[length:]) != crc32.ChecksumIEEE(data[:length]) || proto.Unmarshal(data[:length], entry) != nil {
		return nil, 0, errTorn
	}
	return entry, int64(length) + frameExtra, nil
}

// last gives the last entry, or nil if it is not whole.
func (f *file) last() (entry *hakubev1.JobEntry) {
	opened, err := os.Open(f.path)
	if err != nil {
		return nil
	}
	defer func() { _ = opened.Close() }()
	var length uint32
	if binary.Read(io.NewSectionReader(opened, f.written-4, 4), binary.BigEndian, &length) == nil {
		if size := int64(length) + frameExtra; size <= f.written {
			entry, _, _ = readFrame(io.NewSectionReader(opened, f.written-size, size), size)
		}
	}
	return entry
}
