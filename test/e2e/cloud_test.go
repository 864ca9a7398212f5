//go:build e2e && long

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// TestLongCloudProvider has no cloud: the test itself does to the Node what a cloud's controller would.
func TestLongCloudProvider(t *testing.T) {
	const (
		taint = "node.cloudprovider.kubernetes.io/uninitialized"
		pods  = "addons: {traefik: true}\ningress: {ports: {80: 30080}}\ndex: {enabled: true, users: [{email: a@lab.test, password_hash: '%s'}]}\n"
	)
	c := startCluster(t, "m1", "--masters", "1", "--workers", "0")
	c.setPillar(t, "cloud_provider: openstack\n"+fmt.Sprintf(pods, "$2a$10$2b2cU8CPhOTaGrs1HRQuAueS7JTT5ZHsHSzYiFPm1leZck7Mc8T4W"))
	wantText(t, c.converge(t).text, "take no workloads until the cloud's controller has initialised them: m1", "openstack-cloud-controller-manager")
	c.wantReady(t)
	wantSame(t, "the Node's taints", taint, c.Kubectl(t, "get", "node", "m1", "-o", "jsonpath={.spec.taints[*].key}"))
	node := c.liveNodes(t)["m1"]
	wantSame(t, "the address that the controller is told", "10.77.0.11", node.Annotations["alpha.kubernetes.io/provided-node-ip"])
	wantText(t, fmt.Sprint(node.Status.Addresses), "InternalIP 10.77.0.11")
	c.wantConverged(t)

	c.Kubectl(t, "taint", "node", "m1", taint+"-")
	wantText(t, c.converge(t).text, "kubectl taint nodes m1 "+taint+"=true:NoSchedule")
	c.Kubectl(t, "patch", "node", "m1", "-p", `{"spec": {"providerID": "openstack:///m1"}}`)
	if again := c.converge(t); again.Changed != 0 || strings.Contains(again.text, "cloud's controller") {
		t.Errorf("an initialised node is not left alone:\n%s", again.text)
	}
	c.wantWorkload(t, "m1", "m1")
}
