package hkminion

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hakube/hakube/pkg/grains"
	"github.com/hakube/hakube/pkg/internal/cliflags"
	"github.com/hakube/hakube/pkg/internal/harmless"
	"github.com/hakube/hakube/pkg/minion"
	"github.com/hakube/hakube/pkg/module/system"
	"github.com/hakube/hakube/pkg/uplink"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	masterPatience = 10 * time.Second
	followInterval = time.Second
)

// What can become of a request.
const (
	rebooting = "rebooting"
	queued    = "queued"
	withdrawn = "withdrawn"
)

// rebootOutcome is what the command prints.
type rebootOutcome struct {
	Status   string `json:"status"`
	BootID   string `json:"boot_id"`
	Standing string `json:"standing,omitempty"`
}

// rebootRequest takes one boot to its end.
type rebootRequest struct {
	uplink.Reboot
	noWait, force bool

	id       string
	master   uplink.Master // nil on a machine that has not enrolled
	power    system.Power
	progress io.Writer
	standing string
}

func newReboot(global *cliflags.Global) *cobra.Command {
	f, r := configFlags{Global: global}, rebootRequest{power: system.Systemd{}}
	cmd := &cobra.Command{
		Use:   "reboot",
		Short: "Reboot this machine when the cluster can spare it",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := f.load()
			if err != nil {
				return err
			}
			if r.BootID = grains.NewHost("", nil).BootID(); r.BootID == "" {
				return system.ErrNoBootID
			}
			if client, err := minion.Dial(config); err == nil {
				defer client.Close()
				r.master, r.id = client, client.ID
			} else if !errors.Is(err, minion.ErrNotEnrolled) {
				return err
			}
			r.progress = cmd.ErrOrStderr()
			return r.run(cmd.Context(), func(outcome rebootOutcome) error {
				return f.Print(cmd.OutOrStdout(), outcome, func() { _, _ = fmt.Fprintln(cmd.OutOrStdout(), outcome.Status) })
			})
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&r.Reason, "reason", "", "the `text` to show with the reboot lock")
	flags.BoolVar(&r.noWait, "no-wait", false, "return once the request is queued")
	flags.BoolVar(&r.force, "force", false, "if no master answers, reboot at once, with no drain and no lock")
	f.registerMaster(flags)
	return cmd
}

// run prints the outcome before it reboots, since a reboot ends this process.
func (r *rebootRequest) run(ctx context.Context, show func(rebootOutcome) error) error {
	conclude := func(status string) error { return show(rebootOutcome{status, r.BootID, r.standing}) }
	if down, err := r.power.ShuttingDown(ctx); err != nil {
		return fmt.Errorf("cannot reboot: %w", err)
	} else if down {
		return conclude(rebooting)
	}
	answer, err := r.submit(ctx)
	for r.Follow = true; err == nil; answer, err = r.follow(ctx) {
		if answer.GetNow() {
			return errors.Join(conclude(rebooting), r.power.Reboot(ctx))
		}
		if !answer.GetQueued() {
			return errors.Join(conclude(withdrawn), errors.New("the request was withdrawn, so the machine stays up"))
		}
		if r.report(answer.GetStanding()); r.noWait {
			return conclude(queued)
		}
	}
	switch {
	case errors.Is(err, errGoingDown):
		return conclude(rebooting)
	case errors.Is(err, errDetached):
		return errors.Join(conclude(queued), fmt.Errorf(`detached; the request stays, and "hkmaster lock release %s" withdraws it`, r.id))
	}
	return err
}

// submit makes the request. Under force, it answers for a master that does not.
func (r *rebootRequest) submit(ctx context.Context) (answer *hakubev1.RebootResponse, err error) {
	if r.master == nil {
		err = minion.ErrNotEnrolled
	} else if answer, err = r.ask(ctx); ctx.Err() != nil {
		return nil, errors.New(`interrupted before the master answered; "hkmaster lock queue" shows whether it has the request`)
	} else if !isSilence(err) {
		return answer, err
	}
	if !r.force {
		return nil, fmt.Errorf("not rebooting, since no master can tell whether this machine can be spared: %w; --force reboots it regardless", err)
	}
	r.report(fmt.Sprintf("warning: rebooting with no drain and no lock, since no master answers: %v", err))
	return &hakubev1.RebootResponse{Now: true}, nil
}

var (
	errGoingDown = errors.New("the machine is going down")
	errDetached  = errors.New("detached")
)

// follow gives the master's next answer, however long it is away.
func (r *rebootRequest) follow(ctx context.Context) (*hakubev1.RebootResponse, error) {
	for {
		select {
		case <-ctx.Done():
		case <-time.After(followInterval):
		}
		// A shutdown sends the same signal as an operator who stops waiting.
		if r.goingDown(ctx) {
			return nil, errGoingDown
		} else if ctx.Err() != nil {
			return nil, errDetached
		}
		if answer, err := r.ask(ctx); !isSilence(err) {
			return answer, err
		} else if ctx.Err() == nil {
			r.report("the master does not answer; the request stays")
		}
	}
}

func (r *rebootRequest) goingDown(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), followInterval)
	defer cancel()
	down, err := r.power.ShuttingDown(ctx)
	return err == nil && down
}

func (r *rebootRequest) ask(ctx context.Context) (*hakubev1.RebootResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, masterPatience)
	defer cancel()
	return r.master.Reboot(ctx, r.Reboot)
}

func isSilence(err error) bool {
	code := status.Code(err)
	return code == codes.Unavailable || code == codes.DeadlineExceeded || code == codes.Canceled
}

func (r *rebootRequest) report(standing string) {
	if standing != r.standing {
		r.standing = standing
		_, _ = fmt.Fprintln(r.progress, harmless.Text(standing))
	}
}
