package hkmaster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/internal/relay"
	"github.com/hakube/hakube/pkg/internal/wait"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	// proxyAddress is not on 6443, which is haproxy's if this machine is also a node.
	proxyAddress = "127.0.0.1:16443"
	// proxyPatience is under the ten seconds that kubectl gives a TLS handshake.
	proxyPatience = 8 * time.Second
)

func (c commands) proxies() []*cobra.Command {
	var listen string
	cmd := c.client("proxy", "Offer the Kubernetes API on this machine's loopback, through the minions", cobra.NoArgs, func(o operator, _ []string) error {
		address, err := parseProxyAddress(listen)
		if err != nil {
			return exit.Usage(err)
		}
		if err := o.proxy(address); o.Context().Err() == nil {
			return err
		}
		return nil
	})
	cmd.Flags().StringVar(&listen, "listen", proxyAddress, "the `address` to offer it on; port 0 takes a free one")
	return []*cobra.Command{cmd}
}

func parseProxyAddress(text string) (netip.AddrPort, error) {
	numeric := text
	if port, named := strings.CutPrefix(text, "localhost:"); named {
		numeric = "127.0.0.1:" + port
	}
	address, err := netip.ParseAddrPort(numeric)
	switch {
	case err != nil:
		return address, fmt.Errorf("--listen %q is not an address with a port, such as %s", text, proxyAddress)
	case !address.Addr().IsLoopback():
		return address, fmt.Errorf("--listen %s would open the API to other machines: use 127.0.0.1:%d", text, address.Port())
	case address.Addr() != netip.AddrFrom4([4]byte{127, 0, 0, 1}):
		return address, fmt.Errorf("--listen %s is not in the API's certificates: use 127.0.0.1:%d", text, address.Port())
	}
	return address, nil
}

// proxy returns when the command is interrupted, once every connection is closed.
func (o operator) proxy(address netip.AddrPort) error {
	var carrying sync.WaitGroup
	defer carrying.Wait()
	ctx, cancel := context.WithCancel(o.Context())
	defer cancel()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address.String())
	if err != nil {
		return fmt.Errorf("%w: name another port with --listen", err)
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	if err := o.checkProxy(ctx); err != nil {
		return err
	}
	if err := o.announceProxy(listener.Addr()); err != nil {
		return err
	}
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		carrying.Go(func() {
			if err := o.carry(ctx, conn); err != nil && ctx.Err() == nil {
				o.note("closed a connection from %s: %v", conn.RemoteAddr(), err)
			}
		})
	}
}

// checkProxy fails if there is no master or no cluster. An API that is down for now is only noted.
func (o operator) checkProxy(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	_, err := o.openProxy(ctx)
	if status.Code(err) == codes.Aborted {
		o.note("%v", commands{o.Global}.withStatus(err))
		return nil
	}
	return err
}

func (o operator) announceProxy(address net.Addr) error {
	offer := struct {
		Server            string `json:"server"`
		KubeconfigCommand string `json:"kubeconfig_command"`
	}{Server: "https://" + address.String()}
	offer.KubeconfigCommand = "hkmaster kubeconfig --server " + offer.Server
	for flag, path := range map[string]string{"data-dir": o.DataDir, "credential": o.Credential} {
		if o.Flags().Changed(flag) { // never both
			offer.KubeconfigCommand += " --" + flag + " '" + strings.ReplaceAll(path, "'", `'\''`) + "'"
		}
	}
	return o.result(offer, func() {
		o.say("The API is at %s until Ctrl-C. For a kubeconfig:", offer.Server)
		o.say("  (umask 077; %s > proxy.kubeconfig)", offer.KubeconfigCommand)
	})
}

// carry joins conn to an API server until either leaves, and closes it. It
// first waits out a restart of the master or of the API.
func (o operator) carry(ctx context.Context, conn net.Conn) error {
	lasting, hangUp := context.WithCancel(ctx)
	defer hangUp()
	var stream hakubev1.ProxyService_ProxyClient
	err := wait.For(ctx, "an API server", proxyPatience, nil, func(attempt context.Context) (err error) {
		// The deadline is for opening the stream, not for using it.
		defer context.AfterFunc(attempt, hangUp)()
		stream, err = o.openProxy(lasting)
		return commands{o.Global}.withStatus(err)
	})
	if err != nil {
		return errors.Join(err, conn.Close())
	}
	var broken error
	ended := relay.Join(ctx, conn,
		func(data []byte) error { return stream.Send(&hakubev1.ProxyRequest{Data: data}) },
		func() ([]byte, error) {
			message, err := stream.Recv()
			if status.Code(err) == codes.Unavailable {
				broken = errors.New("the master went away")
			}
			return message.GetData(), err
		})
	// Leaving at once could discard what was sent last.
	if err := stream.CloseSend(); err != nil {
		return err
	}
	<-ended
	return broken
}

func (o operator) openProxy(ctx context.Context) (hakubev1.ProxyService_ProxyClient, error) {
	stream, err := hakubev1.NewProxyServiceClient(o.conn).Proxy(ctx)
	if err == nil {
		_, err = stream.Recv()
	}
	return stream, err
}
