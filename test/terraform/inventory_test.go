package terraform

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hakube/hakube/pkg/inventory"
)

// The machines of each module's run "every_kind".
var (
	openStackMachines = []string{
		"k-etcd-1 etcd 10.0.0.1 debian@10.0.0.1",
		"k-master-1 etcd,kube-master,lb 10.0.0.2 debian@203.0.113.5",
		"k-master-2 etcd,kube-master,lb 10.0.0.3 debian@10.0.0.3",
		"k-master-ne-1 kube-master,lb 10.0.0.4 debian@10.0.0.4",
		"k-worker-1 kube-minion 10.0.0.5 debian@203.0.113.5",
		"k-worker-2 kube-minion 10.0.0.6 debian@10.0.0.6",
	}
	vSphereMachines = []string{
		"e1 etcd 10.0.0.21 debian@10.0.0.21",
		"m1 etcd,kube-master,lb 10.0.0.11 debian@10.0.0.11",
		"m2 etcd,kube-master,lb 10.0.0.12 debian@10.0.0.12",
		"m3 kube-master,lb 10.0.0.13 debian@10.0.0.13",
		"w1 kube-minion 10.0.1.31 debian@10.0.1.31",
	}
)

func wantMachines(t *testing.T, state string, want []string) {
	t.Helper()
	inv, err := inventory.Import(state)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, n := range inv.Nodes {
		got = append(got, fmt.Sprintf("%s %s %s %s@%s", n.ID, strings.Join(n.Roles, ","), n.Address, n.SSH.User, n.SSH.Host))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// The file is an extract of that run's state, for where vSphere's provider is not at hand.
func TestAVSphereStateIsRead(t *testing.T) {
	wantMachines(t, "testdata/vsphere.json", vSphereMachines)
}
