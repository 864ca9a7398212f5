package roll

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// askAgain is how long a node may stay in its boot before it is told once more to reboot.
const askAgain = 10 * time.Second

type stage struct {
	name string
	run  func(*turn, context.Context) error
}

const lockStage, releaseStage = "lock", "release"

var (
	// leaving follows the lock. A failure before its last stage has passed is undone.
	leaving = []stage{
		{"cordon", (*turn).cordon},
		{"drain", (*turn).drain},
		{"hand over", (*turn).handOver},
		{"check", (*turn).check},
	}
	away = []stage{
		{"stop", (*turn).stop},
		{"packages", (*turn).upgradePackages},
		{"pre_reboot", (*turn).preReboot},
		{"reboot", (*turn).reboot},
		{"states", (*turn).applyStates},
		{"post_reboot", (*turn).postReboot},
		{"health", (*turn).awaitHealth},
	}
	// returning ends a turn, and also undoes leaving.
	returning = []stage{
		{"uncordon", (*turn).uncordon},
		{"workloads", (*turn).awaitWorkloads},
		{releaseStage, (*turn).release},
	}
	wholeTurn = slices.Concat(leaving, away, returning)
)

func (t *turn) reboots() bool { return t.GetBootId() != "" }

func (t *turn) handOver(ctx context.Context) error {
	if t.node.HasRole(plan.Balancer) && (t.reboots() || t.Maintenance) {
		// A drain takes time, in which the heir may have failed.
		if err := t.awaitSpare(ctx); err != nil {
			return err
		}
		if err := t.await(ctx, "the virtual address to move", t.gateTimeout(), func(ctx context.Context) error { return t.World.YieldAddress(ctx, t.id) }); err != nil {
			return err
		}
	}
	if !t.node.HasRole(plan.Etcd) || !t.reboots() && !t.Maintenance && t.GetVersions()["etcd"] == "" {
		return nil
	}
	return t.await(ctx, "etcd to change its leader", t.gateTimeout(), func(ctx context.Context) error {
		return t.World.HandOver(ctx, t.id, t.heirs())
	})
}

// check is the point of no return: from here on the slot is kept until the node is back.
func (t *turn) check(ctx context.Context) error {
	if t.reboots() || t.Maintenance || !t.slot().GetDisturbed() {
		if err := t.awaitSpare(ctx); err != nil {
			return err
		}
	}
	return t.editSlot(func(slot *hakubev1.Slot) {
		slot.Disturbed, slot.Stopped = true, slot.GetStopped() || t.reboots()
		slot.Maintenance = slot.GetMaintenance() || t.Maintenance
	})
}

func (t *turn) awaitSpare(ctx context.Context) error {
	return t.await(ctx, "the rest of the cluster", t.gateTimeout(), func(ctx context.Context) error { return t.Gate.Spare(ctx, t.Cluster, t.id) })
}

// stop asks the gate again, as reboot does, since a resumed run may come here days later.
func (t *turn) stop(ctx context.Context) error {
	// A new kubelet may replace the pods that it finds, haproxy too, and do so after it has looked healthy.
	if !t.reboots() && t.GetVersions()["kubelet"] != "" {
		return t.World.Apply(ctx, t.id, StopPods)
	} else if !t.reboots() {
		return nil
	}
	if err := t.awaitSpare(ctx); err != nil {
		return err
	}
	return t.World.Apply(ctx, t.id, Stop)
}

// upgradePackages aims the reboot at the boot in which they were upgraded.
func (t *turn) upgradePackages(ctx context.Context) error {
	if !t.GetPackages() {
		return nil
	}
	if err := t.World.Apply(ctx, t.id, Packages); err != nil || !t.reboots() {
		return err
	}
	return t.await(ctx, "its boot id", t.terms.Timeout, func(ctx context.Context) error {
		bootID, err := t.World.BootID(ctx, t.id)
		if err == nil {
			t.BootId = bootID
		}
		return err
	})
}

func (t *turn) preReboot(ctx context.Context) error {
	if !t.reboots() {
		return nil
	}
	return t.World.Apply(ctx, t.id, PreReboot)
}

// reboot believes only a changed boot id.
func (t *turn) reboot(ctx context.Context) error {
	if !t.reboots() {
		return nil
	}
	var asked time.Time
	return t.await(ctx, "it to come back", t.terms.RebootTimeout, func(ctx context.Context) error {
		bootID, err := t.World.BootID(ctx, t.id)
		if err != nil {
			return err
		}
		if bootID != t.GetBootId() {
			return t.Locks.Booted(t.id, bootID)
		}
		if time.Since(asked) > askAgain {
			if err := t.Gate.Spare(ctx, t.Cluster, t.id); err != nil {
				return err
			}
			if err := t.World.Reboot(ctx, t.id, bootID); err != nil {
				return err
			}
			asked = time.Now()
		}
		return errors.New("its boot id is unchanged")
	})
}

func (t *turn) applyStates(ctx context.Context) error {
	if err := t.World.SetVersions(t.id, t.GetVersions()); err != nil {
		return err
	}
	if t.GetRecover() {
		if err := t.World.Apply(ctx, t.id, Recover); err != nil || t.GetOnlyRecover() {
			return err
		}
	}
	return t.World.Apply(ctx, t.id, States)
}

func (t *turn) postReboot(ctx context.Context) error {
	if !t.slot().GetStopped() {
		return nil
	}
	return t.World.Apply(ctx, t.id, PostReboot)
}

func (t *turn) awaitHealth(ctx context.Context) error {
	err := t.await(ctx, "it to be healthy", t.terms.Timeout, func(ctx context.Context) error { return t.World.Healthy(ctx, t.id) })
	if err != nil && ctx.Err() == nil {
		if log := t.World.Explain(ctx, t.id); log != "" {
			err = fmt.Errorf("%w\n%s", err, log)
		}
	}
	return err
}

func (t *turn) release(context.Context) error {
	_, err := t.Locks.Release(t.id)
	return err
}
