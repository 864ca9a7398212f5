package hkmaster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/url"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/internal/localsock"
	"github.com/hakube/hakube/pkg/pki"
)

// maxSmallFile is far more than a credential or a request takes.
const maxSmallFile = 1 << 20

// onOwnDisk are the commands that act on this machine's folders, whatever master a credential names.
var onOwnDisk = []string{"hkmaster serve", "hkmaster restore", "hkmaster init"}

// credentialFlag lets every command use a master on another machine. A flag goes before either variable.
func (c commands) credentialFlag(root *cobra.Command) {
	root.PersistentFlags().StringVar(&c.Credential, "credential", os.Getenv("HK_CREDENTIAL"), "an operator's credential `file`, for a master on another machine (HK_CREDENTIAL)")
	checkOthers := root.PersistentPreRunE
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		switch local := cmd.Flags().Changed("data-dir"); {
		case local && cmd.Flags().Changed("credential"):
			return exit.Usage(errors.New("--data-dir names a master on this machine, and --credential one elsewhere: give only one"))
		case local:
			c.Credential = ""
		case c.Credential != "" && slices.Contains(onOwnDisk, cmd.CommandPath()):
			return exit.Usage(fmt.Errorf("%q acts on this machine's own disk: run it on the master, without --credential and HK_CREDENTIAL", cmd.CommandPath()))
		case c.Credential != "" && cmd.CommandPath() == "hkmaster inventory import" && !cmd.Flags().Changed("pillar-root"):
			return exit.Usage(errors.New("an import writes pillar on this machine's own disk: run it on the master, or name a folder with --pillar-root and copy that there"))
		}
		return checkOthers(cmd, args)
	}
}

// connect waits for nothing: the first call does.
func (c commands) connect() (*grpc.ClientConn, error) {
	anySize := grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32))
	if c.Credential == "" {
		return grpc.NewClient("passthrough:///hkmaster", anySize, retrying(100*time.Millisecond, time.Minute),
			grpc.WithTransportCredentials(insecure.NewCredentials()),
			grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return localsock.Dial(ctx, c.DataDir) }),
		)
	}
	credential, err := readCredential(c.Credential)
	if err != nil {
		return nil, exit.Usage(fmt.Errorf("cannot use the credential %s: %w", c.Credential, err))
	}
	if end := credential.Certificate.NotAfter; time.Now().After(end) {
		return nil, fmt.Errorf(`the credential %s expired at %s: ask for a new one from "hkmaster operator add"`, c.Credential, stamp(end))
	}
	target := url.URL{Scheme: "passthrough", Path: "/" + credential.Master} // escapes an IPv6 zone
	return grpc.NewClient(target.String(), anySize, retrying(500*time.Millisecond, 15*time.Second),
		grpc.WithTransportCredentials(credentials.NewTLS(credential.TLS())), grpc.WithAuthority(pki.MasterName), grpc.WithNoProxy(),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 15 * time.Second, Timeout: 15 * time.Second}),
	)
}

func retrying(pause, patience time.Duration) grpc.DialOption {
	return grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: pause, Multiplier: 1, MaxDelay: pause}, MinConnectTimeout: patience})
}

// unanswered says where the master was looked for. detail is gRPC's.
func (c commands) unanswered(detail string) error {
	if c.Credential == "" {
		return fmt.Errorf(`no master answers in %s: start "hkmaster serve", name its folder with --data-dir, or run this as its user`, c.DataDir)
	}
	return fmt.Errorf(`the master of the credential %s does not answer; check the file's line "Master:", and that the port is open to this machine: %s`, c.Credential, detail)
}

func readCredential(path string) (*pki.Credential, error) {
	text, err := readSmallFile(path)
	if err != nil {
		return nil, err
	}
	return pki.ParseCredential(text)
}

func readSmallFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, maxSmallFile))
}
