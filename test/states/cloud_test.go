package states

import "testing"

func TestACloudProviderIsExternal(t *testing.T) {
	for pillar, wanted := range map[string]string{"": "[]", "cloud_provider: vsphere": "[external]"} {
		n := planned(t, "m1", pillar).render("m1")
		want(t, "kubelet", n.flag("kubelet", "cloud-provider"), wanted)
		want(t, "kube-controller-manager", n.flag("kube-controller-manager", "cloud-provider"), wanted)
		want(t, "kube-apiserver", n.flag("kube-apiserver", "cloud-provider"), "[]")
	}
}
