package master

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/hakube/hakube/pkg/internal/pace"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	// fetchChunk and its framing just fill one of gRPC's pooled buffers. The next
	// size up is 1 MiB, which gRPC would clear for every message.
	fetchChunk = 32<<10 - 16
	// Transfers take turns, so that however many are asked for, few hold buffers or compete with jobs for the CPU.
	transfersAtOnce = 32
	transferTurn    = time.Second
)

// Fetch gives state trees and maps a queue of their own, so that no job waits behind artifacts.
func (s minionService) Fetch(request *hakubev1.FetchRequest, stream hakubev1.MinionService_FetchServer) error {
	if data, err := s.parts.Library.Blob(request.GetDigest()); err == nil {
		return transfer(s.documents, bytes.NewReader(data), request.GetOffset(), stream)
	}
	file, err := s.openFile(callerOf(stream.Context()).ID, request.GetDigest())
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return transfer(s.files, file, request.GetOffset(), stream)
}

func transfer(turns *pace.Room, content io.ReaderAt, offset int64, stream hakubev1.MinionService_FetchServer) error {
	for {
		over, giveBack, err := turns.Borrow(stream.Context(), 1)
		if err != nil {
			return err
		}
		offset, err = sendUntil(over, content, offset, stream)
		if giveBack(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// sendUntil gives the offset at which it stopped, and io.EOF once all is sent.
func sendUntil(over <-chan struct{}, content io.ReaderAt, offset int64, stream hakubev1.MinionService_FetchServer) (int64, error) {
	// Send has encoded a chunk by the time it returns, so one buffer serves.
	chunk := make([]byte, fetchChunk)
	for {
		n, readErr := content.ReadAt(chunk, offset)
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return offset, readErr
		}
		if err := stream.Send(&hakubev1.FetchResponse{Data: chunk[:n]}); err != nil {
			return offset, err
		}
		if offset += int64(n); readErr != nil {
			return offset, readErr
		}
		select {
		case <-over:
			return offset, nil
		case <-stream.Context().Done():
			return offset, context.Cause(stream.Context())
		default:
		}
	}
}

// Lender is an Extension with files of its own that, unlike artifacts, not every minion may fetch.
type Lender interface {
	// Lend opens the file with that digest if the minion may have it now. For an unknown digest it gives fs.ErrNotExist.
	Lend(id, digest string) (*os.File, error)
}

func (s minionService) openFile(id, digest string) (*os.File, error) {
	if file, err := s.parts.Artifacts.Blob(digest); err == nil {
		return file, nil
	}
	if file, err := s.shelf().Open(digest); err == nil {
		return file, nil
	}
	if lender, lends := s.extension.(Lender); lends {
		if file, err := lender.Lend(id, digest); !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
	}
	return nil, refusal.NoMatch("the master has no file with the digest %.64q", digest)
}
