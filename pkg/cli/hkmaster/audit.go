package hkmaster

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// nodesPerRow are named in the table; JSON has all.
const nodesPerRow = 4

type auditJSON struct {
	Time     time.Time `json:"time"`
	Operator string    `json:"operator"`
	From     string    `json:"from,omitempty"`
	Action   string    `json:"action"`
	Subject  string    `json:"subject,omitempty"`
	Nodes    []string  `json:"nodes"`
	Outcome  string    `json:"outcome"`
	Job      string    `json:"job,omitempty"`
	Run      string    `json:"run,omitempty"`
	Repeats  uint32    `json:"repeats,omitempty"`
}

func (c commands) audit() *cobra.Command {
	var (
		request hakubev1.AuditRequest
		since   string
	)
	cmd := c.client("audit", "List who ran what, on which nodes, and when", cobra.NoArgs, func(o operator, _ []string) error {
		if o.Flags().Changed("since") {
			from, err := parseSince(since, time.Now())
			if err != nil {
				return exit.Usage(err)
			}
			request.Since = timestamppb.New(from)
		}
		entries, err := o.readAudit(&request)
		if err != nil {
			return err
		}
		return o.result(entries, func() { table(o, "TIME\tOPERATOR\tFROM\tCOMMAND\tNODES\tOUTCOME\tRECORD", entries, auditRow) })
	})
	flags := cmd.Flags()
	flags.StringVar(&since, "since", "", "only since a `time`, such as 12h, 7d, 2026-03-01 or 2026-03-01T09:00:00Z")
	flags.StringVar(&request.Operator, "operator", "", "only what one operator or local user did: a `name`, or automatic")
	flags.StringVar(&request.Node, "node", "", "only what concerned the minion with that `id`")
	flags.Uint32Var(&request.Limit, "limit", 1000, "only this `number` of the newest entries; 0 is all")
	return cmd
}

// parseSince takes a date as its start in UTC, in which entries are shown.
func parseSince(text string, now time.Time) (time.Time, error) {
	var ago duration
	if ago.Set(text) == nil {
		return now.Add(-time.Duration(ago)), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil {
			return at, nil
		}
	}
	return now, errors.New("--since must be a time ago, a date or a moment, such as 7d, 2026-03-01 or 2026-03-01T09:00:00Z")
}

func (o operator) readAudit(request *hakubev1.AuditRequest) ([]auditJSON, error) {
	stream, err := o.access().Audit(o.Context(), request)
	if err != nil {
		return nil, err
	}
	for entries := []auditJSON{}; ; {
		response, err := stream.Recv()
		if err != nil {
			return nil, err
		}
		if e := response.GetEntry(); e != nil {
			entries = append(entries, auditJSON{
				Time: e.GetTime().AsTime(), Operator: e.GetOperator(), From: e.GetFrom(), Action: e.GetAction(), Subject: e.GetSubject(),
				Nodes: texts(e.GetNodes()), Outcome: cmp.Or(e.GetOutcome(), "begun"), Job: e.GetJob(), Run: e.GetRun(), Repeats: e.GetRepeats(),
			})
			continue
		}
		if older := response.GetLeftOut(); older > 0 {
			o.note("%d older entries are left out: --limit 0 shows all", older)
		}
		if damaged := response.GetDamaged(); damaged > 0 {
			o.note("warning: %d lines of the master's audit files are damaged, and are left out", damaged)
		}
		return entries, nil
	}
}

func auditRow(e auditJSON) []string {
	nodes, record := strings.Join(e.Nodes[:min(len(e.Nodes), nodesPerRow)], ","), ""
	if len(e.Nodes) > nodesPerRow {
		nodes += fmt.Sprintf(" and %d more", len(e.Nodes)-nodesPerRow)
	}
	if e.Repeats > 0 {
		e.Outcome += fmt.Sprintf(", as were %d before it", e.Repeats)
	}
	if e.Run != "" {
		record = "run " + e.Run
	} else if e.Job != "" {
		record = "job " + e.Job
	}
	return []string{stamp(e.Time), e.Operator, e.From, e.Action + " " + e.Subject, nodes, e.Outcome, record}
}
