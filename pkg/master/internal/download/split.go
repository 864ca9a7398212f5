package download

import (
	"context"
	"errors"
	"net"
	"syscall"
	"time"
)

// branch is a listener of some of another's connections.
type branch struct {
	net.Listener
	accepted chan accepted
	open     context.Context
}

type accepted struct {
	conn net.Conn
	err  error
}

func (b branch) Accept() (net.Conn, error) {
	select {
	case a := <-b.accepted:
		return a.conn, a.err
	case <-b.open.Done():
		return nil, net.ErrClosed
	}
}

func (b branch) give(a accepted) {
	select {
	case b.accepted <- a:
	case <-b.open.Done():
		if a.conn != nil {
			_ = a.conn.Close()
		}
	}
}

// split sorts connections by their first byte. Closing either branch closes both.
func split(public net.Listener) (secure, plain branch) {
	open, closed := context.WithCancel(context.Background())
	secure, plain = branch{public, make(chan accepted), open}, branch{public, make(chan accepted), open}
	go func() {
		defer closed()
		for {
			conn, err := public.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				secure.give(accepted{err: err}) // its server pauses before it asks again
				continue
			}
			go func() {
				const handshake = 0x16
				if first, ok := peek(open, conn); !ok {
					_ = conn.Close()
				} else if first == handshake {
					secure.give(accepted{conn: conn})
				} else {
					plain.give(accepted{conn: conn})
				}
			}()
		}
	}()
	return secure, plain
}

// peek leaves the byte in the socket, so that the connection needs no wrapper: gRPC tunes only a bare one.
func peek(open context.Context, conn net.Conn) (first byte, ok bool) {
	defer context.AfterFunc(open, func() { _ = conn.Close() })()
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil || conn.SetReadDeadline(time.Now().Add(greeting)) != nil {
		return 0, false
	}
	buffer, n := make([]byte, 1), 0
	err = raw.Read(func(fd uintptr) (done bool) {
		var failure error
		n, _, failure = syscall.Recvfrom(int(fd), buffer, syscall.MSG_PEEK)
		return !errors.Is(failure, syscall.EAGAIN)
	})
	return buffer[0], err == nil && n == 1 && conn.SetReadDeadline(time.Time{}) == nil
}
