package kube

import (
	"context"
	"time"
)

// returnAfterStart is how long minions get to find a master that has just started.
const returnAfterStart = 10 * time.Second

func (k *kube) connected(id string) bool {
	minion, _, _ := k.Fleet.Describe(id)
	return minion.GetConnected()
}

// present is connected for a step that passes over those who are away. Resumed
// as the master starts, it would else pass over all.
func (k *kube) present(ctx context.Context, id string) bool {
	for !k.connected(id) {
		if ctx.Err() != nil || time.Since(k.started) > returnAfterStart {
			return false
		}
		time.Sleep(50 * time.Millisecond)
	}
	return true
}

func (k *kube) serving(id string) bool { return k.connected(id) && k.Locks.Slot(id) == nil }

// servingSoon is to serving as present is to connected.
func (k *kube) servingSoon(ctx context.Context, id string) bool {
	return k.Locks.Slot(id) == nil && k.present(ctx, id)
}
