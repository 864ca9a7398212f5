package hkmaster

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hakube/hakube/pkg/master"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (c commands) run() *cobra.Command {
	var (
		request hakubev1.ExecuteRequest
		target  func(string) *hakubev1.Target
		async   bool
	)
	timeout := duration(10 * time.Minute)
	cmd := c.client("run TARGET FUNCTION [ARG]... [KEY=VALUE]...", "Call a function on the minions of a target", cobra.MinimumNArgs(2),
		func(o operator, args []string) error {
			request.Target, request.Timeout = target(args[0]), durationpb.New(time.Duration(timeout))
			request.Call = &hakubev1.Call{Function: args[1], Words: args[2:]}
			if async {
				return o.startJob(&request)
			}
			return o.execute(&request)
		})
	cmd.Example = "  hkmaster run '*' test.ping\n  hkmaster run 'G@roles:kube-minion and not w1' cmd.run uptime --batch 25%"
	cmd.Flags().StringVarP(&request.Batch, "batch", "b", "", "how many minions work at once: `N` or N%")
	cmd.Flags().VarP(&timeout, "timeout", "t", "how long each minion may take; a job that outlives it is ended")
	cmd.Flags().BoolVar(&async, "async", false, "print the job's id, and let it go on by itself")
	target = targetFlags(cmd)
	return cmd
}

func (o operator) startJob(request *hakubev1.ExecuteRequest) error {
	response, err := o.jobs().StartJob(o.Context(), &hakubev1.StartJobRequest{Job: request})
	if err != nil {
		return err
	}
	return o.result(headerOf(response.GetJob()), func() { o.say("%s", response.GetJob().GetId()) })
}

// execute prints text as results arrive, and JSON once no more will.
func (o operator) execute(request *hakubev1.ExecuteRequest) error {
	stream, err := o.fleet.Execute(o.Context(), request)
	if err != nil {
		return err
	}
	header, _ := stream.Header() // Recv gives the error
	id, all := strings.Join(header.Get(master.JobHeader), ""), newTally()
	cut := o.receiveResults(stream, id, all)
	if cut != nil && len(all.results) == 0 {
		return cut
	}
	return cmp.Or(o.result(all.returns(), func() {
		if cut == nil {
			all.Print(o.ErrOrStderr(), "Job "+id)
		}
	}), cut, all.verdict())
}

func (o operator) receiveResults(stream hakubev1.FleetService_ExecuteClient, id string, all *tally) error {
	const rest = `the job runs on where it has started, and no more start; "hkmaster job show %s" has the rest, and "hkmaster job kill %[1]s" ends it`
	for {
		response, err := stream.Recv()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case o.Context().Err() != nil && id == "":
			return errors.New(`interrupted: "hkmaster job list" shows whether the job had started`)
		case o.Context().Err() != nil:
			return fmt.Errorf("interrupted: "+rest, id)
		case status.Code(err) == codes.Unavailable && id != "":
			return fmt.Errorf("the master stopped: "+rest, id)
		case err != nil:
			return err
		}
		if err := o.take(all, response.GetResults()); err != nil {
			return err
		}
	}
}
