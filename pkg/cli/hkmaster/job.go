package hkmaster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/hakube/hakube/pkg/internal/wait"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func (c commands) jobs() []*cobra.Command {
	var follow bool
	show := c.client("show [JOB]", "Show a job's results, by default the newest job's", cobra.MaximumNArgs(1), func(o operator, args []string) error {
		return o.showJob(&hakubev1.WatchJobRequest{Id: strings.Join(args, ""), Wait: follow})
	})
	show.Flags().BoolVarP(&follow, "wait", "w", false, "show further results as they arrive, until the job ends")
	return []*cobra.Command{group("job", `Look at the jobs of "hkmaster run", or end one`,
		c.client("list", "List the jobs on record", cobra.NoArgs, operator.listJobs),
		show,
		c.client("kill JOB", "End a job on its minions, and start it on no more", cobra.ExactArgs(1), operator.killJob),
	)}
}

func (o operator) jobs() hakubev1.JobServiceClient { return hakubev1.NewJobServiceClient(o.conn) }

func (o operator) listJobs([]string) error {
	response, err := o.jobs().ListJobs(o.Context(), &hakubev1.ListJobsRequest{})
	if err != nil {
		return err
	}
	headers := each(response.GetJobs(), headerOf)
	return o.result(headers, func() {
		table(o, "JOB\tSTARTED\tSTATUS\tSUCCEEDED\tTARGET\tCALL", headers, func(h jobHeader) []string {
			return []string{h.Job, h.Started, h.Status, fmt.Sprintf("%d/%d", h.succeeded(), h.Minions), h.Target, h.call()}
		})
	})
}

func (o operator) showJob(request *hakubev1.WatchJobRequest) error {
	all := newTally()
	record, err := o.followJob(request, all)
	if err != nil {
		return err
	}
	shown := struct {
		jobHeader
		Results map[string]minionResult `json:"results"`
		Running []string                `json:"running"`
		Queued  []string                `json:"queued"`
	}{headerOf(record), all.results, texts(all.Running), texts(all.Queued)}
	return cmp.Or(o.result(shown, func() {
		all.Print(o.OutOrStdout(), fmt.Sprintf("Job %s, %s: %s on %s", shown.Job, shown.Status, shown.call(), shown.Target))
	}), all.verdict())
}

// followJob outlasts a restart of the master, once it knows the job.
func (o operator) followJob(request *hakubev1.WatchJobRequest, all *tally) (*hakubev1.JobRecord, error) {
	for known := false; ; {
		record, err := o.receiveJob(request, all)
		if known = known || record != nil; err == nil || !known {
			return record, err
		}
		if request.Id = cmp.Or(record.GetId(), request.GetId()); status.Code(err) == codes.Unavailable {
			err = wait.For(o.Context(), "the master to return", masterReturn, nil, func(ctx context.Context) error {
				_, err := o.fleet.ListTokens(ctx, &hakubev1.ListTokensRequest{})
				return commands{o.Global}.withStatus(err)
			})
		}
		if o.Context().Err() != nil {
			return nil, fmt.Errorf(`detached: job %s goes on, and "hkmaster job kill %[1]s" ends it`, request.GetId())
		} else if err != nil {
			return nil, err
		}
	}
}

func (o operator) receiveJob(request *hakubev1.WatchJobRequest, all *tally) (record *hakubev1.JobRecord, _ error) {
	stream, err := o.jobs().WatchJob(o.Context(), request)
	for err == nil {
		var update *hakubev1.WatchJobResponse
		if update, err = stream.Recv(); errors.Is(err, io.EOF) {
			return record, nil
		} else if err == nil {
			record, all.Running, all.Queued = cmp.Or(update.GetJob(), record), update.GetRunning(), update.GetQueued()
			err = o.take(all, update.GetResults())
		}
	}
	return record, err
}

func (o operator) killJob(args []string) error {
	response, err := o.jobs().KillJob(o.Context(), &hakubev1.KillJobRequest{Id: args[0]})
	if err != nil {
		return err
	}
	killed := struct {
		Job         string            `json:"job"`
		Stopped     []string          `json:"stopped"`
		Skipped     []string          `json:"skipped"`
		Unconfirmed map[string]string `json:"unconfirmed"`
	}{response.GetJob().GetId(), texts(response.GetStopped()), texts(response.GetSkipped()), map[string]string{}}
	maps.Copy(killed.Unconfirmed, response.GetUnconfirmed())
	unconfirmed := slices.Sorted(maps.Keys(killed.Unconfirmed))
	err = o.result(killed, func() {
		for _, id := range killed.Stopped {
			o.say("%s: stopped", id)
		}
		for _, id := range killed.Skipped {
			o.say("%s: not started", id)
		}
		for _, id := range unconfirmed {
			o.say("%s: %s", id, killed.Unconfirmed[id])
		}
	})
	if err == nil && len(unconfirmed) > 0 {
		err = fmt.Errorf("could not stop the job on %s", strings.Join(unconfirmed, ", "))
	}
	return err
}
