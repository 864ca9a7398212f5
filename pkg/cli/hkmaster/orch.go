package hkmaster

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/internal/runview"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (c commands) orch() *cobra.Command {
	return group("orch", "Run orchestrations; RUN is by default the newest",
		c.orchRun(),
		c.client("list", "List the runs", cobra.NoArgs, listRuns),
		c.orchShow(),
		c.client("watch [RUN]", "Follow a run to its end, and exit as it does", cobra.MaximumNArgs(1), func(o operator, args []string) error {
			return o.watch(optional(args), nil)
		}),
		c.orchResume(),
		c.orchCancel(),
	)
}

// startFlags are those of every command that starts a run.
type startFlags struct{ test, detach, wait bool }

func (f *startFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.test, "test", false, "change nothing, and show what would change")
	flags.BoolVar(&f.detach, "detach", false, "print the run's id and leave it running")
	flags.BoolVar(&f.wait, "wait", false, "wait for a run that is changing the cluster, instead of failing")
}

func (c commands) orchRun() *cobra.Command {
	var (
		request hakubev1.StartRunRequest
		how     startFlags
	)
	cmd := c.client("run NAME", "Run the orchestration orch/NAME.sls", cobra.ExactArgs(1), func(o operator, args []string) error {
		request.Name = args[0]
		return o.start(&request, how)
	})
	cmd.Example = "  hkmaster orch run kubernetes --test\n  hkmaster orch run update --pillar '{\"update\": {\"force\": true}}'"
	cmd.Flags().StringVar(&request.Pillar, "pillar", "", "`JSON` that lies over the pillar for this run")
	cmd.Flags().BoolVar(&request.Confirmed, "yes", false, "do not ask before a run that destroys data")
	how.register(cmd)
	return cmd
}

// start always waits for an automatic run, since that gives way.
func (o operator) start(request *hakubev1.StartRunRequest, how startFlags) error {
	request.Test = how.test
	response, err := o.runs.StartRun(o.Context(), request)
	if refusal.IsUnconfirmed(err) {
		if err := o.askToConfirm(refusal.Plain(err).Error(), request.GetName()); err != nil {
			return err
		}
		request.Confirmed = true
		response, err = o.runs.StartRun(o.Context(), request)
	}
	if code := status.Code(err); code == codes.FailedPrecondition && !how.wait {
		return fmt.Errorf("%w: wait for it with --wait, or cancel it", refusal.Plain(err))
	} else if code == codes.FailedPrecondition || code == codes.Aborted {
		o.note("%s: waiting for it", refusal.Plain(err))
		request.Wait = true
		response, err = o.runs.StartRun(o.Context(), request)
	}
	if err != nil {
		return err
	}
	return o.attend(response.GetRun(), how.detach)
}

func (c commands) orchResume() *cobra.Command {
	var detach bool
	cmd := c.client("resume [RUN]", "Go on with a failed or cancelled run; by default the newest that is no test", cobra.MaximumNArgs(1), func(o operator, args []string) error {
		response, err := o.runs.ResumeRun(o.Context(), &hakubev1.ResumeRunRequest{Id: optional(args)})
		if err != nil {
			return err
		}
		if response.GetInputsChanged() {
			o.note("warning: the states or pillar have changed since it began, but this run keeps those it started with; a new run would use the new ones")
		}
		return o.attend(response.GetRun(), detach)
	})
	cmd.Flags().BoolVar(&detach, "detach", false, "print the run's id and leave it running")
	return cmd
}

func (o operator) attend(run *hakubev1.Run, detach bool) error {
	if !detach {
		return o.watch(run.GetId(), run)
	}
	return o.result(runview.Run{Header: run}.JSON(), func() { o.say("%s", run.GetId()) })
}

func listRuns(o operator, _ []string) error {
	response, err := o.runs.ListRuns(o.Context(), &hakubev1.ListRunsRequest{})
	if err != nil {
		return err
	}
	return o.result(each(response.GetRuns(), runview.HeaderOf), func() {
		table(o, "RUN\tNAME\tSTATUS\tSTARTED\tTOOK", response.GetRuns(), func(r *hakubev1.Run) []string {
			return []string{r.GetId(), runview.Name(r), r.GetStatus().Word(), when(r.GetStarted()), runview.Took(r)}
		})
	})
}

func (c commands) orchShow() *cobra.Command {
	var timeline bool
	cmd := c.client("show [RUN]", "Show a run as it stands, with its changes", cobra.MaximumNArgs(1), func(o operator, args []string) error {
		stream, err := o.runs.WatchRun(o.Context(), &hakubev1.WatchRunRequest{Id: optional(args), Detailed: timeline})
		if err != nil {
			return err
		}
		update, err := stream.Recv()
		if err != nil {
			return err
		}
		var run runview.Run
		if run.Apply(update); !timeline {
			return o.result(run.JSON(), func() { run.Show(o.OutOrStdout()) })
		}
		drawn := run.Timeline(time.Now())
		return o.result(struct {
			runview.JSON
			Timeline runview.Timeline `json:"timeline"`
		}{run.JSON(), drawn}, func() { run.ShowTimeline(o.OutOrStdout(), drawn) })
	})
	cmd.Flags().BoolVar(&timeline, "timeline", false, "draw the steps and their nodes in time, with the critical path")
	return cmd
}

func (c commands) orchCancel() *cobra.Command {
	var request hakubev1.CancelRunRequest
	cmd := c.client("cancel [RUN]", "Stop a run at a safe point; by default the one that is changing the cluster", cobra.MaximumNArgs(1), func(o operator, args []string) error {
		request.Id = optional(args)
		response, err := o.runs.CancelRun(o.Context(), &request)
		if err != nil {
			return err
		}
		slow := time.AfterFunc(3*time.Second, func() { o.note("the run is going on to a safe point; with --now it would not") })
		run, err := o.awaitEnd(response.GetRun().GetId(), response.GetRun(), func(*runview.Run) {})
		if slow.Stop(); err != nil {
			return err
		}
		return o.result(run.JSON(), func() { o.say("%s", run.Summary()) })
	})
	cmd.Flags().BoolVar(&request.Now, "now", false, "do not wait for a safe point: a node that is down stays so, and keeps its reboot slot")
	return cmd
}
