package hkmaster

import (
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hakube/hakube/pkg/internal/cliflags"
	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// operator is one command's connection to the master.
type operator struct {
	*cliflags.Global
	*cobra.Command
	conn    *grpc.ClientConn
	fleet   hakubev1.FleetServiceClient
	runs    hakubev1.RunServiceClient
	cluster hakubev1.ClusterServiceClient
	locks   hakubev1.LockServiceClient
}

// client makes a command that talks to the master.
func (c commands) client(use, short string, args cobra.PositionalArgs, run func(o operator, args []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
		if i := slices.IndexFunc(args, func(arg string) bool { return !utf8.ValidString(arg) }); i >= 0 {
			return exit.Usage(fmt.Errorf("argument %d is not UTF-8 text", i+1))
		}
		conn, err := c.connect()
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close() }()
		o := operator{
			Global: c.Global, Command: cmd, conn: conn,
			fleet: hakubev1.NewFleetServiceClient(conn), runs: hakubev1.NewRunServiceClient(conn), cluster: hakubev1.NewClusterServiceClient(conn),
			locks: hakubev1.NewLockServiceClient(conn),
		}
		if err = run(o, args); status.Code(err) == codes.Unavailable && c.Credential == "" && o.lockedOut() {
			return errors.New("this machine's master is another user's: run this with sudo")
		}
		return c.withStatus(err)
	}}
}

// withStatus gives an error from the master its exit status.
func (c commands) withStatus(err error) error {
	switch status.Code(err) {
	case codes.OK, codes.Unknown:
		if _, fromMaster := status.FromError(err); !fromMaster {
			return err
		}
	case codes.InvalidArgument:
		return exit.Usage(refusal.Plain(err))
	case codes.NotFound:
		return exit.Status(exit.NoMatch, refusal.Plain(err))
	case codes.Unavailable:
		return c.unanswered(status.Convert(err).Message())
	default:
	}
	return refusal.Plain(err)
}
