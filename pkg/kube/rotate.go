package kube

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/internal/refusal"
	"github.com/hakube/hakube/pkg/kube/certs"
	"github.com/hakube/hakube/pkg/kube/internal/roll"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const pauseAdvice = `The rotation is paused. Every node trusts the old authorities and the new ones, and all still works.
Before you go on:
  1. Restart every workload that calls the Kubernetes API, so that it reads the new authority:
       kubectl rollout restart deployment,daemonset,statefulset --namespace NAME
  2. Replace every kubeconfig. Those issued from now on outlast the rotation:
       (umask 077; hkmaster kubeconfig > admin.kubeconfig)
  3. Take a backup, since earlier ones lack the new authorities: hkmaster backup
Then run "hkmaster orch run rotate-ca" again. After that the old kubeconfigs are refused.`

// rotationPhases are those that roll the nodes, each with the one that it follows.
var rotationPhases = map[string]struct{ from, to hakubev1.RotationPhase }{
	"trust":  {certs.Settled, certs.Trust},
	"switch": {certs.Paused, certs.Switch},
	"drop":   {certs.Switch, certs.Drop},
}

type rotateArgs struct {
	Phase   string        `arg:"phase,required" doc:"trust, switch or drop"`
	Timeout time.Duration `arg:"timeout" default:"10m" doc:"how long each state run, and each wait after the roll, may take"`
}

// Validate implements schema's hook.
func (a *rotateArgs) Validate() error {
	var problems schema.Problems
	if known := []string{"trust", "switch", "drop"}; !slices.Contains(known, a.Phase) {
		problems = append(problems, schema.Problem{Key: "phase", Message: "must be one of " + strings.Join(known, ", ") + schema.Hint(a.Phase, known)})
	}
	if a.Timeout <= 0 {
		problems = append(problems, schema.Problem{Key: "timeout", Message: "must be positive"})
	}
	return problems.Err()
}

// rotate goes by the stored phase alone, so a crash, a resume and a new run all take it up alike.
func (k *kube) rotate(ctx context.Context, s *orchestrate.Step, args *rotateArgs) (string, error) {
	if err := unbuilt(s); err != nil {
		return "", err
	} else if !plan.Built(s.View.Cluster) {
		return "", refusal.BadInput("%w", errNoCluster)
	}
	now, err := k.vault.Rotation()
	if err != nil {
		return "", err
	}
	phase := rotationPhases[args.Phase]
	// The run that began the pause never ends it.
	goesOn := now.GetPhase() > certs.Paused || now.GetPhase() == certs.Paused && now.GetRun() != s.RunID()
	switch {
	case now.GetPhase() > phase.to:
		return "done already", nil
	case phase.to != certs.Trust && !goesOn:
		if now.GetPhase() == certs.Paused && phase.to == certs.Drop {
			s.Report(pauseAdvice)
		}
		return "not in this run", nil
	case now.GetPhase() < phase.from && !s.Test():
		return "", refusal.BadInput("the phase switch must come before %s", args.Phase)
	}
	begins := now.GetPhase() == phase.from
	if err := k.checkNodes(ctx, s, begins && phase.from != certs.Settled); err != nil {
		return "", err
	} else if s.Test() {
		return "", orchestrate.ErrWouldRun
	}
	if begins {
		if err := k.advance(s, phase.from); err != nil {
			return "", err
		}
	}
	return k.takePhase(ctx, s, phase.to, args.Timeout)
}

func (k *kube) advance(s *orchestrate.Step, from hakubev1.RotationPhase) error {
	if err := k.vault.Advance(from, s.RunID()); err != nil {
		return err
	}
	now, err := k.vault.Rotation()
	if err != nil {
		return err
	}
	return s.Changed("authorities", "", value.DictOf("phase", now.GetPhase().Word()))
}

// takePhase rolls every node. One that has taken the phase already restarts nothing.
func (k *kube) takePhase(ctx context.Context, s *orchestrate.Step, phase hakubev1.RotationPhase, timeout time.Duration) (string, error) {
	how := &rollingArgs{Target: "*", Reboot: rebootNever, Timeout: timeout}
	summary, err := k.roll(ctx, s, how, (*rolling).survey, func(*rolling, *roll.Options) {})
	if err == nil {
		err = k.checkNodes(ctx, s, true)
	}
	if err != nil {
		return "", err
	}
	switch phase {
	case certs.Trust:
		err = k.publishTrust(ctx, s, timeout)
	case certs.Drop:
		err = k.withdrawTrust(ctx, s, timeout)
	default:
	}
	if err == nil {
		err = k.rotateDex(ctx, s, phase, timeout)
	}
	if err != nil {
		return "", err
	} else if phase == certs.Switch {
		return summary, nil
	}
	return summary, k.advance(s, phase)
}
