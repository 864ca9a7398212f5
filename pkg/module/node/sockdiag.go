package node

import (
	"encoding/binary"
	"errors"
	"strconv"

	"github.com/vishvananda/netlink/nl"
	"golang.org/x/sys/unix"
)

// askListening is listening by way of sock_diag(7), which not every kernel has. /proc/net/tcp walks
// the table of all connections, and that takes tens of milliseconds even when it is empty.
func (m machine) askListening() (map[uint16]string, error) {
	if m.root != "/" {
		return nil, errors.ErrUnsupported
	}
	// Sizes and offsets of inet_diag_req_v2 and inet_diag_msg.
	const querySize, statesAt, answerSize, portAt, inodeAt = 56, 4, 72, 4, 68
	sockets := map[uint16]string{}
	for _, family := range []byte{unix.AF_INET, unix.AF_INET6} {
		query := make([]byte, querySize)
		query[0], query[1] = family, unix.IPPROTO_TCP
		binary.NativeEndian.PutUint32(query[statesAt:], 1<<unix.BPF_TCP_LISTEN)
		request := nl.NewNetlinkRequest(nl.SOCK_DIAG_BY_FAMILY, unix.NLM_F_DUMP)
		request.AddRawData(query)
		answers, err := request.Execute(unix.NETLINK_INET_DIAG, nl.SOCK_DIAG_BY_FAMILY)
		if err != nil {
			return nil, err
		}
		for _, answer := range answers {
			if len(answer) < answerSize {
				return nil, errors.New("the kernel's answer is too short")
			}
			if port := binary.BigEndian.Uint16(answer[portAt:]); sockets[port] == "" {
				sockets[port] = strconv.FormatUint(uint64(binary.NativeEndian.Uint32(answer[inodeAt:])), 10)
			}
		}
	}
	return sockets, nil
}
