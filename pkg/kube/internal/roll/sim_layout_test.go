package roll_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/kube/internal/roll"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// layout is a cluster and the update that it is to get. Model and judge share nothing else but the history.
type layout struct {
	name     string
	machines []*machine
	// limits gives each group's max_holders.
	limits map[string]int
	leader string
	// holder has the virtual address.
	holder string
	// restarts are state runs that ask for a permit while the update goes on.
	restarts   []restart
	forceDrain bool
}

type machine struct {
	id, group                      string
	etcd, master, worker, balancer bool
	// cordoned is the operator's doing.
	cordoned                   bool
	reboots, packages, upgrade bool
	// shutdown is how long it still answers once it is told to reboot.
	shutdown, boot, podsStart time.Duration
}

type restart struct {
	at          time.Duration
	id, service string
}

const etcd, api, lb = "etcd", "kube-apiserver", "hk-haproxy"

// shapes name each machine by its roles: m(aster), w(orker), e(tcd), l(b).
var shapes = []string{
	"me me me w w",
	"me w w w",
	"me we we w",
	"e e e m m w",
	"me me me we we w",
	"e e e e e mw mw",
	"mwe mwe mwe",
	"e m w w w",
	"l l me w",
	"mel mel me wl",
}

// laidOut gives machines that all reboot, one at a time.
func laidOut(shape string) *layout {
	l := &layout{name: fmt.Sprintf("shape %q", shape), limits: map[string]int{"a": 1, "b": 1}}
	count := map[byte]int{}
	for roles := range strings.FieldsSeq(shape) {
		count[roles[0]]++
		m := &machine{
			id: fmt.Sprintf("%c%d", roles[0], count[roles[0]]), group: "a", reboots: true,
			etcd: strings.Contains(roles, "e"), master: strings.Contains(roles, "m"), worker: strings.Contains(roles, "w"),
			balancer: strings.Contains(roles, "l"),
			shutdown: 50 * time.Millisecond, boot: 200 * time.Millisecond, podsStart: 3 * time.Second,
		}
		if l.machines = append(l.machines, m); m.etcd && l.leader == "" {
			l.leader = m.id
		}
		if m.balancer && l.holder == "" {
			l.holder = m.id
		}
	}
	slices.SortFunc(l.machines, func(a, b *machine) int { return strings.Compare(a.id, b.id) })
	return l
}

func seeded(seed int) *layout {
	dice := rand.New(rand.NewPCG(uint64(seed), 3))
	oneIn := func(n int) bool { return dice.IntN(n) == 0 }
	within := func(d time.Duration) time.Duration { return time.Duration(dice.Int64N(int64(d))) }
	l := laidOut(shapes[seed%len(shapes)])
	l.name = fmt.Sprintf("seed %d, %s", seed, l.name)
	l.limits = map[string]int{"a": 1 + dice.IntN(3), "b": 1 + dice.IntN(2)}
	for _, m := range l.machines {
		m.cordoned, m.upgrade = m.runsPods() && oneIn(4), oneIn(2)
		m.reboots = !m.upgrade || oneIn(2)
		m.packages = m.reboots && oneIn(3)
		m.podsStart = within(4 * time.Second)
		if oneIn(4) {
			m.group = "b"
		}
		if oneIn(6) {
			m.shutdown = 11 * time.Second
		}
		if m.etcd && oneIn(3) {
			l.leader = m.id
		}
		for _, service := range m.services() {
			if service != lb && oneIn(2) {
				l.restarts = append(l.restarts, restart{within(10 * time.Second), m.id, service})
			}
		}
	}
	return l
}

func (m *machine) runsPods() bool { return m.master || m.worker }

func (m *machine) services() (names []string) {
	if m.master {
		names = append(names, api)
	}
	if m.etcd {
		names = append(names, etcd)
	}
	if m.balancer {
		names = append(names, lb)
	}
	return names
}

func (l *layout) machine(id string) *machine {
	return l.machines[slices.IndexFunc(l.machines, func(m *machine) bool { return m.id == id })]
}

func (l *layout) running(service string) (ids []string) {
	for _, m := range l.machines {
		if slices.Contains(m.services(), service) {
			ids = append(ids, m.id)
		}
	}
	return ids
}

func (l *layout) clusterMap() *hakubev1.ClusterMap {
	cluster := new(hakubev1.ClusterMap)
	for _, m := range l.machines {
		node := &hakubev1.ClusterNode{Id: m.id}
		for role, has := range map[string]bool{plan.Etcd: m.etcd, plan.Master: m.master, plan.Worker: m.worker, plan.Balancer: m.balancer} {
			if has {
				node.Roles = append(node.Roles, role)
			}
		}
		cluster.Nodes = append(cluster.Nodes, node)
	}
	return cluster
}

func (l *layout) terms(id string) roll.Terms {
	group := l.machine(id).group
	return roll.Terms{
		Group: group, MaxHolders: l.limits[group], ForceDrain: l.forceDrain,
		Timeout: 20 * time.Second, DrainTimeout: 5 * time.Second, RebootTimeout: 30 * time.Second,
	}
}
