package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// askAgainAfter is how long a refusal stands while the pod and its budgets do not change.
const askAgainAfter = 2 * time.Second

// block is a refused eviction.
type block struct {
	reason string
	at     time.Time
	// versions are those of the pod and its budgets.
	versions string
}

// Evict asks for the eviction of each pod that must leave, and gives nil once
// none is left. It evicts nothing if Check fails. As with kubectl, a pod that
// its controller puts back in spite of the cordon may stay, but here only if no
// budget covers it.
func (n *Node) Evict(ctx context.Context, rules Rules) error {
	pods, err := n.choose(ctx, rules)
	if err != nil {
		return err
	}
	var blocked, ending []string
	known := budgetsByNamespace{}
	for _, pod := range pods {
		cameBack := n.cameBack(pod, pods)
		if pod.DeletionTimestamp != nil {
			ending = append(ending, terminating(pod))
			continue
		}
		covering, err := known.covering(ctx, n.client, pod)
		if err != nil {
			return err
		}
		if cameBack && len(covering) == 0 {
			continue
		}
		switch reason, err := n.evict(ctx, pod, covering); {
		case err != nil:
			return fmt.Errorf("evicting pod %s: %w", nameOf(pod), err)
		case reason != "":
			blocked = append(blocked, fmt.Sprintf("pod %s cannot be evicted: %s", nameOf(pod), reason))
		default:
			ending = append(ending, terminating(pod))
		}
	}
	return inTheWay(slices.Concat(blocked, ending))
}

// evict gives the reason if the server refuses, and an error if it does not answer.
func (n *Node) evict(ctx context.Context, pod *corev1.Pod, covering budgets) (reason string, _ error) {
	versions := pod.ResourceVersion + covering.versions()
	if last, found := n.blocks[pod.UID]; found && last.versions == versions && n.now().Sub(last.at) < askAgainAfter {
		return last.reason, nil
	}
	err := n.client.EvictPod(ctx, pod)
	answer, refused := errors.AsType[*apierrors.StatusError](err)
	if !refused {
		return "", err
	}
	reason = covering.explain(answer) + covering.halfEvicted(pod)
	n.blocks[pod.UID] = block{reason, n.now(), versions}
	return reason, nil
}

// Delete forces out what is left, whatever its budgets say, though within the
// rules. It gives nil once each pod is gone or past its own grace period, so a
// dead kubelet or a finalizer does not hold it up.
func (n *Node) Delete(ctx context.Context, rules Rules) error {
	pods, err := n.choose(ctx, rules)
	if err != nil {
		return err
	}
	var obstacles []string
	for _, pod := range pods {
		cameBack := n.cameBack(pod, pods)
		// The timestamp is the end of the grace period, cut to a whole second.
		if end := pod.DeletionTimestamp; end != nil && n.now().Before(end.Add(time.Second)) {
			obstacles = append(obstacles, terminating(pod))
		}
		if pod.DeletionTimestamp != nil || cameBack {
			continue
		}
		switch err := n.client.DeletePod(ctx, pod); {
		case err == nil:
			obstacles = append(obstacles, terminating(pod))
		case errors.As(err, new(*apierrors.StatusError)):
			obstacles = append(obstacles, fmt.Sprintf("pod %s cannot be deleted: %v", nameOf(pod), err))
		default:
			return fmt.Errorf("deleting pod %s: %w", nameOf(pod), err)
		}
	}
	return inTheWay(obstacles)
}

func terminating(pod *corev1.Pod) string {
	if len(pod.Finalizers) > 0 {
		return fmt.Sprintf("pod %s is terminating (finalizers: %s)", nameOf(pod), strings.Join(pod.Finalizers, ", "))
	}
	return fmt.Sprintf("pod %s is terminating", nameOf(pod))
}
