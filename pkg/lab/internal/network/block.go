package network

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"
)

// senderOrReceiver gives, for each direction of a cable, where a frame has the last four
// bytes of the other host's hardware address. A filter counts from the end of the header.
var senderOrReceiver = map[uint32]int32{netlink.HANDLE_MIN_INGRESS: -12, netlink.HANDLE_MIN_EGRESS: -6}

// Block drops the frames between the port and the hosts with those numbers, and no others.
func (p Port) Block(others []uint8) error {
	return p.eachCable(func(links *netlink.Handle, cable netlink.Link, network int) error {
		hook := &netlink.Clsact{QdiscAttrs: netlink.QdiscAttrs{LinkIndex: cable.Attrs().Index, Handle: netlink.MakeHandle(0xffff, 0), Parent: netlink.HANDLE_CLSACT}}
		if err := links.QdiscDel(hook); err != nil && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.EINVAL) {
			return err
		} else if len(others) == 0 {
			return nil
		}
		// Not every kernel has the action that drops. The switch's loopback drops what is not addressed to it.
		sink, err := links.LinkByName("lo")
		if err != nil {
			return err
		}
		err = errors.Join(links.LinkSetUp(sink), links.QdiscAdd(hook))
		for _, other := range others {
			for direction, offset := range senderOrReceiver {
				key := netlink.TcU32Key{Mask: ^uint32(0), Val: binary.BigEndian.Uint32(hardwareAddress(network, other)[2:]), Off: offset}
				err = errors.Join(err, links.FilterAdd(&netlink.U32{
					FilterAttrs: netlink.FilterAttrs{LinkIndex: cable.Attrs().Index, Parent: direction, Priority: 1, Protocol: unix.ETH_P_ALL},
					Sel:         &netlink.TcU32Sel{Flags: netlink.TC_U32_TERMINAL, Keys: []netlink.TcU32Key{key}},
					Actions:     []netlink.Action{netlink.NewMirredAction(sink.Attrs().Index)},
				}))
			}
		}
		if err != nil {
			return fmt.Errorf("filtering, which needs the kernel's cls_u32 and act_mirred: %w", err)
		}
		return nil
	})
}
