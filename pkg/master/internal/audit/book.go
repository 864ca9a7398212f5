package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	suffix = ".v1.jsonl"
	// pages is how many files share a book's room, and its age.
	pages = 8
	// leastSize is what a small file takes of a disk.
	leastSize = 4 << 10
	// fewNodes are spelled out in every entry; more, once in a file.
	fewNodes = 16
)

// book is the files of one class. A process never adds to those of an earlier one, whose last line may be torn.
type book struct {
	dir   string
	class Class
	room  int64
	age   time.Duration

	mu     sync.Mutex
	page   *page
	closed bool
}

// page is the file that is being written.
type page struct {
	*os.File
	begun time.Time
	size  int64
	// listed tells that its name is durable.
	listed   bool
	nodeSets map[string]bool
}

func (b *book) add(entry *hakubev1.AuditEntry, durably bool) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return errors.New("the master is stopping")
	}
	if p := b.page; p == nil || p.size > b.room/pages || time.Since(p.begun) > b.age/pages {
		if err := b.turn(); err != nil {
			return err
		}
	}
	if err := b.page.write(entry); err != nil || !durably {
		return err
	}
	err := b.page.sync()
	if err != nil {
		b.leave() // a second sync would not tell of what the first has lost
	}
	return err
}

func (p *page) write(entry *hakubev1.AuditEntry) error {
	if nodes := entry.GetNodes(); len(nodes) > fewNodes {
		entry = proto.CloneOf(entry)
		if entry.NodeSet = digest.Of([]byte(strings.Join(nodes, "\n")))[:32]; p.nodeSets[entry.GetNodeSet()] {
			entry.Nodes = nil
		}
	}
	line, err := protojson.MarshalOptions{UseProtoNames: true}.Marshal(entry)
	if err != nil {
		return err
	}
	// Not appended: after a write that was cut short, the next covers what it left.
	n, err := p.WriteAt(append(line, '\n'), p.size)
	if err == nil {
		p.size, p.nodeSets[entry.GetNodeSet()] = p.size+int64(n), true
	}
	return err
}

func (p *page) sync() error {
	if err := p.Sync(); err != nil || p.listed {
		return err
	}
	folder := filepath.Dir(p.Name())
	for _, path := range []string{folder, filepath.Dir(folder)} {
		dir, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(dir.Sync(), dir.Close()); err != nil {
			return err
		}
	}
	p.listed = true
	return nil
}

// turn starts a new file. The caller holds the lock, as for leave and dropOld.
func (b *book) turn() error {
	b.leave()
	files, err := b.files()
	if err != nil {
		return err
	}
	number := 1
	if len(files) > 0 {
		number += b.numberOf(files[len(files)-1].Name())
	}
	file, err := os.OpenFile(filepath.Join(b.dir, fmt.Sprintf("%s-%010d%s", b.class, number, suffix)), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	b.page = &page{File: file, begun: time.Now(), nodeSets: map[string]bool{}}
	b.dropOld(files)
	return nil
}

func (b *book) leave() {
	if b.page != nil {
		_ = b.page.Close() // what had to be durable has been synced
		b.page = nil
	}
}

func (b *book) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.leave()
	b.closed = true
}

// numberOf is 0 for a file that is not of this book.
func (b *book) numberOf(name string) int {
	text, ours := strings.CutPrefix(name, string(b.class)+"-")
	text, whole := strings.CutSuffix(text, suffix)
	if number, err := strconv.Atoi(text); err == nil && ours && whole {
		return number
	}
	return 0
}

// files gives the oldest first.
func (b *book) files() (files []fs.FileInfo, _ error) {
	all, err := os.ReadDir(b.dir)
	for _, file := range all {
		if b.numberOf(file.Name()) > 0 {
			if info, err := file.Info(); err == nil { // else it has just been pruned
				files = append(files, info)
			}
		}
	}
	return files, err
}

func (b *book) prune() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.page != nil && time.Since(b.page.begun) > b.age/pages {
		b.leave()
	}
	files, _ := b.files() // whoever reads or writes meets the same error
	b.dropOld(files)
}

// dropOld leaves room for a page that has just begun.
func (b *book) dropOld(files []fs.FileInfo) {
	var used int64
	for _, file := range slices.Backward(files) {
		path := filepath.Join(b.dir, file.Name())
		if b.page != nil && path == b.page.Name() {
			continue
		}
		if used += max(file.Size(), leastSize); used > b.room-b.room/pages || time.Since(file.ModTime()) > b.age {
			if err := os.Remove(path); err != nil {
				slog.Warn("cannot prune the audit trail", "error", err)
			}
		}
	}
}
