//go:build e2e && long && chaos

package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
	"github.com/hakube/hakube/test/chaos"
)

const (
	// attemptLimit is how long a run may go on after the last fault. It is beyond each of the run's own waits.
	attemptLimit = 4 * time.Minute
	chaosTick    = 10 * time.Millisecond
)

// work does what the manual tells an operator: after a failure, mend the cause and resume,
// or type the command again if the master says so. It tries again only if a fault has come since.
func (r *recording) work(t *testing.T, command []string) {
	r.From = time.Now()
	for next := command; ; {
		a, faults := chaos.Attempt{Command: strings.Join(next, " "), From: time.Now()}, len(r.Faults)
		started := r.hk(slices.Concat(next, []string{"--detach", "--out", "json"})...)
		if started.Status != 0 && next[1] == "resume" && strings.Contains(started.Stderr, "start a new run") {
			next = command
			continue
		}
		var ended *hakubev1.Run
		if a.Error = started.Stderr; started.Status == 0 {
			var shown run
			decode(t, started.Stdout, &shown)
			a.Run = shown.Run
			ended, a.Error = r.attend(t, a.Run)
		}
		a.To, a.Succeeded = time.Now(), ended.GetStatus() == hakubev1.Status_STATUS_SUCCEEDED
		r.Attempts = append(r.Attempts, a)
		t.Logf("%s: run %s %s %s", a.Command, a.Run, ended.GetStatus().Word(), a.Error)
		r.healWhere(t, func(chaos.Injection) bool { return true })
		if len(r.Faults) > faults {
			r.awaitRecovery(t, r.Faults[faults:])
			if strings.Contains(a.Error, "an earlier eviction of it broke off") {
				r.awaitBudgets(t)
			}
		}
		if a.Succeeded || len(r.Faults) == faults {
			return
		}
		if next = []string{"orch", "resume", a.Run}; len(ended.GetAbsent()) > 0 {
			next = command // a resumed run stays without them
		}
	}
}

// attend injects and heals faults until the run ends. A fault whose point a successful run has passed still comes.
func (r *recording) attend(t *testing.T, id string) (ended *hakubev1.Run, problems string) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	seen := &progress{points: r.Schedule.Faults, reached: map[int]time.Time{}, steps: map[uint32]*hakubev1.Step{}}
	go seen.follow(ctx, hakubev1.NewRunServiceClient(r.master), id)
	for quiet := time.Now(); ; time.Sleep(chaosTick) {
		header, reached, trouble := seen.now(r.injected)
		over := header != nil && header.GetStatus() != hakubev1.Status_STATUS_RUNNING
		if over && (reached.IsZero() || header.GetStatus() != hakubev1.Status_STATUS_SUCCEEDED) {
			return header, trouble
		}
		if !reached.IsZero() && time.Since(reached) >= r.Schedule.Faults[r.injected].Delay {
			r.inject(t, r.Schedule.Faults[r.injected])
			r.injected, quiet = r.injected+1, time.Now()
		}
		r.healWhere(t, func(f chaos.Injection) bool { return time.Since(f.From) > f.Hold })
		if time.Since(quiet) > attemptLimit {
			t.Fatalf("waited %s for the end of run %s; last seen: %s", attemptLimit, id, trouble)
		}
	}
}

// progress is what a watcher has seen of a run.
type progress struct {
	points []chaos.Fault

	mu      sync.Mutex
	header  *hakubev1.Run
	steps   map[uint32]*hakubev1.Step
	reached map[int]time.Time
}

// follow goes on through the master's deaths.
func (p *progress) follow(ctx context.Context, runs hakubev1.RunServiceClient, id string) {
	for ; ctx.Err() == nil; time.Sleep(chaosTick) {
		stream, err := runs.WatchRun(ctx, &hakubev1.WatchRunRequest{Id: id}, grpc.WaitForReady(true))
		for err == nil {
			var update *hakubev1.WatchRunResponse
			if update, err = stream.Recv(); err == nil {
				if p.note(update); update.GetRun().GetStatus() != hakubev1.Status_STATUS_RUNNING {
					return
				}
			}
		}
	}
}

func (p *progress) note(update *hakubev1.WatchRunResponse) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.header = update.GetRun()
	for _, step := range update.GetSteps() {
		p.steps[step.GetIndex()] = step
		for i, f := range p.points {
			if p.reached[i].IsZero() && f.At.Reached(step) {
				p.reached[i] = time.Now()
			}
		}
	}
}

// now tells when the point of the nth fault was reached, and what the steps say that are running or have failed.
func (p *progress) now(n int) (_ *hakubev1.Run, reached time.Time, trouble string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range uint32(len(p.steps)) {
		step := p.steps[i]
		if status := step.GetStatus(); status == hakubev1.Status_STATUS_RUNNING || status == hakubev1.Status_STATUS_FAILED {
			trouble += fmt.Sprintf("\n%s: %.600s", step.GetId(), step.GetComment())
		}
	}
	return p.header, p.reached[n], p.header.GetError() + trouble
}

// awaitCatchUp gives the master time for the API server of a node that was away during a removal.
func (r *recording) awaitCatchUp(t *testing.T) {
	if r.Schedule.Work != chaos.Removal && r.Schedule.Work != chaos.DeadRemoval {
		return
	}
	for _, host := range r.nodes {
		if slices.Contains(masters, host) {
			r.once(t, host, "grep -q 'etcd-servers=.*"+r.address(t, "w1")+":' /etc/systemd/system/kube-apiserver.service")
		}
	}
	r.once(t, chaos.Admin, "hkmaster orch list >/run/runs; ! grep -w running /run/runs")
}
