package api

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const logLines = 15

// SystemPods gives the pods of kube-system that a label selector matches.
func (c *Client) SystemPods(ctx context.Context, selector string) ([]corev1.Pod, error) {
	return c.Pods(ctx, metav1.NamespaceSystem, selector)
}

// Pods gives those of a namespace that a label selector matches.
func (c *Client) Pods(ctx context.Context, namespace, selector string) ([]corev1.Pod, error) {
	list, err := c.core.Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	return list.Items, nil
}

// PodReady gives nil for a pod that is ready, else the most telling reason.
func PodReady(pod *corev1.Pod) error {
	reason := string(pod.Status.Phase)
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue && pod.DeletionTimestamp == nil {
			return nil
		} else if condition.Status == corev1.ConditionFalse && condition.Message != "" {
			reason = condition.Message
		}
	}
	for _, container := range pod.Status.ContainerStatuses {
		if waiting := container.State.Waiting; waiting != nil {
			reason = strings.TrimSuffix(waiting.Reason+": "+waiting.Message, ": ")
		}
	}
	return fmt.Errorf("pod %s: %s", pod.Name, reason)
}

// PodLog gives the last lines that each of a pod's containers wrote, or "" if there are none to be had.
func (c *Client) PodLog(ctx context.Context, pod *corev1.Pod) string {
	var all []byte
	for _, container := range pod.Spec.Containers {
		options := &corev1.PodLogOptions{Container: container.Name, TailLines: new(int64(logLines))}
		if text, err := c.core.Pods(pod.Namespace).GetLogs(pod.Name, options).DoRaw(ctx); err == nil {
			all = append(all, text...)
		}
	}
	return strings.TrimSpace(string(all))
}
