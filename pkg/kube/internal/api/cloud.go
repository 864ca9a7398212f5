package api

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// CloudTaint asks a cloud's controller to initialise a Node and take the taint
// off. A kubelet puts it only on a Node that it creates itself.
var CloudTaint = corev1.Taint{Key: "node.cloudprovider.kubernetes.io/uninitialized", Value: "true", Effect: corev1.TaintEffectNoSchedule}

// AwaitsCloud tells whether a Node has the CloudTaint.
func AwaitsCloud(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&CloudTaint) })
}
