package fleet

import (
	"errors"

	"google.golang.org/protobuf/proto"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Past these, the session of a minion that has stopped reading ends.
const (
	maxQueued      = 10_000
	maxQueuedBytes = 64 << 20
)

// send never blocks, so a stalled minion holds up no one else. Messages keep their order.
func (s *session) send(message *hakubev1.SessionResponse) {
	size := proto.Size(message)
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.queue) >= maxQueued || s.queuedBytes+size > maxQueuedBytes {
		s.end(errors.New("the minion is not reading its messages"))
		return
	}
	s.queue, s.queuedBytes = append(s.queue, message), s.queuedBytes+size
	if !s.sending {
		s.sending = true
		go s.flush()
	}
}

func (s *session) flush() {
	for {
		s.mu.Lock()
		queue := s.queue
		s.queue, s.queuedBytes, s.sending = nil, 0, len(queue) > 0
		s.mu.Unlock()
		if len(queue) == 0 {
			return
		}
		for _, message := range queue {
			if s.ctx.Err() == nil {
				if err := s.stream.Send(message); err != nil {
					s.end(err)
				}
			}
		}
	}
}
