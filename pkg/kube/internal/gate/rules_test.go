package gate

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

var errSilent = errors.New("it does not answer")

// clusterOf names its nodes a, b and so on. Each word has a node's roles: m(aster), w(orker), e(tcd), l(b).
func clusterOf(shape string) *hakubev1.ClusterMap {
	cluster := new(hakubev1.ClusterMap)
	for i, letters := range strings.Fields(shape) {
		node := &hakubev1.ClusterNode{Id: fmt.Sprintf("%c", 'a'+i)}
		for _, letter := range letters {
			node.Roles = append(node.Roles, map[rune]string{'m': plan.Master, 'w': plan.Worker, 'e': plan.Etcd, 'l': plan.Balancer}[letter])
		}
		cluster.Nodes = append(cluster.Nodes, node)
	}
	return cluster
}

func TestSparesExactlyWhatLeavesEnough(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		service, n := rapid.SampledFrom(Services).Draw(t, "service"), rapid.IntRange(1, 7).Draw(t, "nodes")
		own := rapid.SampledFrom([]error{nil, errSilent, ErrStopped}).Draw(t, "own")
		health, away := Health{"own": own}, map[string]string{"own": "it holds a slot"}
		var missing []string
		for i := 1; i < n; i++ {
			id := fmt.Sprint("n", i)
			if health[id] = rapid.SampledFrom([]error{nil, nil, nil, nil, errSilent, ErrStopped}).Draw(t, id); rapid.IntRange(0, 5).Draw(t, "away") == 5 {
				away[id] = "it is restarting"
			}
			if health[id] != nil || away[id] != "" {
				missing = append(missing, id)
			}
		}
		want := len(missing) == 0 || errors.Is(own, ErrStopped) || service == Etcd && 2*(n-1-len(missing)) > n || service == Balancer && len(missing) < n-1
		err := spare(service, "own", health, away, tolerance(service, n))
		if (err == nil) != want {
			t.Fatalf("with %v missing of %d: %v", missing, n, err)
		}
		for _, id := range missing {
			if err != nil && !strings.Contains(err.Error(), id+": it ") {
				t.Fatalf("%q does not say what is wrong with %s", err, id)
			}
		}
	})
}

func TestRoomAdmitsExactlyWhatKeepsEveryLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cluster := clusterOf(strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"e", "m", "me", "mw", "we", "w", "l", "wl"}), 1, 12).Draw(t, "roles"), " "))
		limit, members := rapid.IntRange(1, 3).Draw(t, "limit"), len(cluster.WithRole(plan.Etcd))
		var holders []*hakubev1.Slot
		for _, node := range rapid.Permutation(cluster.GetNodes()).Draw(t, "order") {
			slot := &hakubev1.Slot{Minion: node.GetId(), Group: rapid.SampledFrom([]string{"x", "y"}).Draw(t, "group")}
			with, away := append(slices.Clone(holders), slot), map[string]int{}
			for _, s := range with {
				for _, role := range cluster.Node(s.GetMinion()).GetRoles() {
					if role != plan.Worker || s.GetGroup() == slot.GetGroup() {
						away[role]++
					}
				}
			}
			want := away[plan.Master] <= 1 && away[plan.Balancer] <= 1 && away[plan.Worker] <= limit && (away[plan.Etcd] <= 1 || 2*(members-away[plan.Etcd]) > members)
			if err := Room(cluster, holders, slot.GetMinion(), slot.GetGroup(), limit); (err == nil) != want {
				t.Fatalf("%v beside %v: %v", slot, holders, err)
			} else if err == nil {
				holders = with
			}
		}
	})
}

func TestRoomNamesWhoIsInTheWay(t *testing.T) {
	cluster := clusterOf("me me we w w")
	holders := []*hakubev1.Slot{{Minion: "a", Maintenance: true}, {Minion: "d", Group: "x", Run: "7"}}
	for id, want := range map[string]string{
		"b": "masters go one at a time, and a is in maintenance",
		"c": "etcd can spare no further member, as a is in maintenance",
		"d": "<nil>",
		"e": "reboot:max_holders allows no more in the group x, where d holds a reboot slot for run 7",
	} {
		if err := Room(cluster, holders, id, "x", 1); fmt.Sprint(err) != want || errors.Is(err, ErrFull) != (id == "e") {
			t.Errorf("%s: %v, want %s", id, err, want)
		}
	}
}

func TestWarnsOnlyWithoutRedundancy(t *testing.T) {
	for shape, want := range map[string]string{"me w": "no member to spare", "me we we": "only master", "me me me": "", "w me": "", "l me": "only balancer", "l l me": ""} {
		if got := strings.Join(Warnings(clusterOf(shape), "a"), ""); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: %q, want %q", shape, got, want)
		}
	}
}
