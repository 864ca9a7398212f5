package api

import "testing"

func TestOnlyANewNodeAwaitsTheCloud(t *testing.T) {
	const taint = "taint node.cloudprovider.kubernetes.io/uninitialized=true:NoSchedule"
	var api oneNode
	api.mark(t, Marks{Cloud: true}, "created, +"+taint)
	api.node.Spec.Taints = nil // as the cloud's controller does
	api.mark(t, Marks{Cloud: true}, "")

	api = oneNode{}
	api.mark(t, Marks{Cloud: true}, "created, +"+taint)
	api.mark(t, Marks{}, "-"+taint)
	api.mark(t, Marks{Cloud: true}, "")
}
