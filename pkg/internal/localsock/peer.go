package localsock

import (
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"os/user"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
)

// Peer is the process that has connected, as the kernel tells.
type Peer struct {
	credentials.CommonAuthInfo
	PID int32
	// UID is the user as which it runs. Login is the one who logged in, which sudo and su leave
	// as it is; where that is not known, it is UID.
	UID, Login uint32
}

// AuthType implements credentials.AuthInfo.
func (Peer) AuthType() string { return "local" }

// Credentials gives a gRPC server's calls a Peer as their AuthInfo.
func Credentials() credentials.TransportCredentials {
	return peerCredentials{insecure.NewCredentials()}
}

type peerCredentials struct {
	credentials.TransportCredentials
}

func (c peerCredentials) Clone() credentials.TransportCredentials { return c }

func (peerCredentials) ServerHandshake(conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		return nil, nil, errors.New("not a Unix socket")
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil, nil, err
	}
	var found *unix.Ucred
	controlErr := raw.Control(func(fd uintptr) { found, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if err := errors.Join(controlErr, err); err != nil {
		return nil, nil, err
	}
	peer := Peer{PID: found.Pid, UID: found.Uid, Login: found.Uid}
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/loginuid", peer.PID)) // absent in a kernel with no auditing
	if login, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 32); err == nil && login != math.MaxUint32 {
		peer.Login = uint32(login)
	}
	return conn, peer, nil
}

// UserName gives the number itself for a user who is not in /etc/passwd.
func UserName(uid uint32) string {
	number := strconv.FormatUint(uint64(uid), 10)
	if found, err := user.LookupId(number); err == nil {
		return strings.ToValidUTF8(found.Username, "?")
	}
	return number
}
