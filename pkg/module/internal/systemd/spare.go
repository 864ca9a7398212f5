package systemd

import (
	"sync"
	"time"
)

// linger is how long an unused connection waits for the next state. Connecting costs more than most
// questions do, but systemd sends every change of every unit to whoever stays connected.
const linger = 500 * time.Millisecond

var spare spareConnection

// spareConnection keeps at most one connection that is not in use.
type spareConnection struct {
	mu     sync.Mutex
	kept   *connection
	expiry *time.Timer
}

// take gives nil if none is kept, or if systemd has closed it, as it does when it is upgraded.
func (s *spareConnection) take() *connection {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.kept
	if s.kept = nil; c == nil || !s.expiry.Stop() {
		return nil
	}
	if !c.conn.Connected() {
		c.conn.Close()
		return nil
	}
	return c
}

func (s *spareConnection) offer(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.kept != nil && s.expiry.Stop() {
		s.kept.conn.Close()
	}
	s.kept, s.expiry = c, time.AfterFunc(linger, c.conn.Close)
}
