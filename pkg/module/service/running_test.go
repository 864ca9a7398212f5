package service

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/state"
)

// run plans service.running, checks that planning changed nothing, and applies the plan.
func run(t *testing.T, f *fake, env *state.Env, words string, triggered bool) error {
	t.Helper()
	var args runningArgs
	positional, named, err := sls.ParseArgs(strings.Fields("app " + words))
	if err = errors.Join(err, schema.DecodeCall(positional, named, &args)); err != nil {
		t.Fatal(err)
	}
	plan, err := connector(f.connect).running(t.Context(), env, &args, triggered)
	if len(f.calls) > 0 {
		t.Fatalf("planning did %v", f.calls)
	}
	if err != nil || plan.Apply == nil {
		return err
	}
	return plan.Apply(t.Context())
}

func with(f *fake, change func(*fake)) *fake {
	change(f)
	return f
}

func TestRunning(t *testing.T) {
	down := func() *fake { return inState("inactive", "dead") }
	for name, c := range map[string]struct {
		unit           *fake
		args           string
		triggered      bool
		calls, failure string
	}{
		"already running":       {unit: longRunning(), args: "enable=true"},
		"started":               {unit: down(), calls: "reset, start"},
		"started, not again":    {unit: down(), args: "permit=etcd", triggered: true, calls: "reset, start"},
		"failed":                {unit: inState("failed", "failed"), args: "permit=etcd", triggered: true, calls: "reset, start"},
		"between crashes":       {unit: inState("activating", "auto-restart"), args: "permit=etcd", calls: "reset, restart"},
		"starting on old files": {unit: inState("activating", "start"), triggered: true, calls: "reset, restart"},
		"restarted":             {unit: longRunning(), triggered: true, calls: "reset, restart"},
		"reloaded":              {unit: longRunning(), args: "reload=true permit=etcd", triggered: true, calls: "reload"},
		"permitted":             {unit: longRunning(), args: "permit=etcd", triggered: true, calls: "permit etcd, reset, restart, release"},
		"not waited for":        {unit: down(), args: "no_block=true", calls: "reset, queue start"},
		"still starting":        {unit: inState("activating", "start"), args: "no_block=true"},
		"disabled while up":     {unit: longRunning(), args: "enable=false", calls: "disable, daemon-reload"},
		"unit file changed":     {unit: with(longRunning(), func(f *fake) { f.unit.Outdated = true }), calls: "daemon-reload"},
		"refused": {
			unit: with(longRunning(), func(f *fake) { f.refusal = errors.New("no quorum to spare") }), args: "permit=etcd", triggered: true,
			calls: "permit etcd", failure: "stays pending: no quorum to spare",
		},
		"new unit file": {
			unit: with(down(), func(f *fake) { f.unit.Load, f.file = "not-found", "disabled" }), args: "enable=true",
			calls: "enable, daemon-reload, reset, start",
		},
		"no such unit": {
			unit:  with(down(), func(f *fake) { f.unit.Load, f.file = "not-found", "" }),
			calls: "daemon-reload", failure: "there is no unit app.service",
		},
		"masked": {unit: with(down(), func(f *fake) { f.unit.Load, f.file = "masked", "masked" }), failure: "is masked"},
		"unmasked": {
			unit: with(down(), func(f *fake) { f.unit.Load, f.file = "masked", "masked" }), args: "unmask=true",
			calls: "unmask, daemon-reload, reset, start",
		},
		"masked for good": {
			unit: with(down(), func(f *fake) { f.unit.Load, f.file = "masked", "masked" }), args: "unmask_runtime=true", failure: "is masked",
		},
		"forced to reload": {
			unit: with(longRunning(), func(f *fake) { f.unit.CanReload = false }), args: "reload=true force=true permit=etcd", triggered: true,
			calls: "permit etcd, reset, restart, release",
		},
		"crashes after its start": {
			unit:  with(down(), func(f *fake) { f.crashing = true }),
			calls: "reset, start", failure: "does not stay up; it is active (running); its last log lines:\ncannot bind",
		},
		"caught up within a crash loop": {
			unit: with(longRunning(), func(f *fake) { f.crashing, f.unit.Restarts, f.unit.Uptime = true, 3, time.Second }),
			args: "permit=etcd", triggered: true, calls: "reset, restart", failure: "does not stay up",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				err := run(t, c.unit, &state.Env{Master: c.unit}, c.args, c.triggered)
				if (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
					t.Errorf("error: %v, want %q", err, c.failure)
				}
				if got := strings.Join(c.unit.calls, ", "); got != c.calls {
					t.Errorf("did %q, want %q", got, c.calls)
				}
			})
		})
	}
}

func TestLongRunningUnitCostsOneLook(t *testing.T) {
	f := longRunning()
	if err := run(t, f, &state.Env{}, "", false); err != nil || f.looks != 1 {
		t.Errorf("%d looks, error %v", f.looks, err)
	}
}

func TestRestartStaysPendingWithoutMaster(t *testing.T) {
	f := longRunning()
	err := run(t, f, &state.Env{}, "permit=etcd", true)
	if err == nil || !strings.Contains(err.Error(), "stays pending") || len(f.calls) > 0 {
		t.Errorf("did %v, error %v", f.calls, err)
	}
}

func TestOwnUnitRestartsAfterTheJob(t *testing.T) {
	f := with(longRunning(), func(f *fake) { f.unit.Own = true })
	var later func(context.Context) error
	env := &state.Env{AfterJob: func(do func(context.Context) error) { later = do }}
	if err := run(t, f, env, "", true); err != nil || len(f.calls) > 0 || later == nil {
		t.Fatalf("during the job: did %v, error %v", f.calls, err)
	}
	if err := later(t.Context()); err != nil || strings.Join(f.calls, ", ") != "queue restart" {
		t.Errorf("after the job: did %v, error %v", f.calls, err)
	}
}

func TestDeadEndsCrashLoopAndConverges(t *testing.T) {
	f := inState("activating", "auto-restart")
	args := &deadArgs{unitArgs: unitArgs{Name: "app"}, Enable: new(false), Timeout: time.Minute}
	for range 2 {
		plan, err := connector(f.connect).dead(t.Context(), &state.Env{}, args, false)
		if err == nil && plan.Apply != nil {
			err = plan.Apply(t.Context())
		}
		if got := strings.Join(f.calls, ", "); err != nil || got != "disable, daemon-reload, stop" {
			t.Errorf("did %q, error %v", got, err)
		}
	}
}
