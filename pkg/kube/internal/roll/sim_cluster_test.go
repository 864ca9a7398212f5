package roll_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hakube/hakube/pkg/kube/internal/gate"
)

const serviceStart = 60 * time.Millisecond

var errSilent = errors.New("it does not answer")

// cluster models the machines. It goes on while the master is down, and refuses nothing that is merely unwise.
type cluster struct {
	*layout
	began time.Time

	mu      sync.Mutex
	history []event
	hosts   map[string]*host
	leads   string
	holds   string
	// jobs has the state runs by run, node and name, as the orchestrator's journal does.
	jobs map[string]*job
	// gate is that of the master, or nil while it is down.
	gate *gate.Gate
	// ignoreBootID is a planted fault.
	ignoreBootID bool
}

type host struct {
	*machine
	bootID                 int
	off, closing, upgraded bool
	// orders are the boots that it was told to end while it was closing. It sees to them once it is back.
	orders []int
	up     map[string]bool
	// queue lets one state run go at a time.
	queue chan struct{}

	unschedulable, empty, podsUnready bool
	// The faults.
	neverReturns, budgetBlocks, podsStuck bool
}

func newCluster(l *layout) *cluster {
	c := &cluster{layout: l, began: time.Now(), hosts: map[string]*host{}, leads: l.leader, holds: l.holder, jobs: map[string]*job{}}
	for _, m := range l.machines {
		h := &host{machine: m, bootID: 1, up: map[string]bool{}, unschedulable: m.cordoned, queue: make(chan struct{}, 1)}
		for _, service := range m.services() {
			h.up[service] = true
		}
		c.hosts[m.id] = h
	}
	for _, r := range l.restarts {
		time.AfterFunc(r.at, func() {
			_ = c.stateRun(c.hosts[r.id], func(h *host) error { return c.restart(h, r.service) }) // refused, it stays pending
		})
	}
	return c
}

// do is one moment of the model. The methods that it calls need its lock.
func (c *cluster) do(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

func (c *cluster) after(d time.Duration, change func()) { time.AfterFunc(d, func() { c.do(change) }) }

func (c *cluster) note(id string, what happening, detail string) {
	c.history = append(c.history, event{time.Since(c.began), id, what, detail})
}

func (c *cluster) set(h *host, service string, what happening) {
	if was, runs := h.up[service]; runs && was != (what == started) {
		h.up[service] = !was
		c.note(h.id, what, service)
	}
}

func (c *cluster) setAll(h *host, what happening) {
	for _, service := range h.services() {
		c.set(h, service, what)
	}
}

// kill is no doing of the master's.
func (c *cluster) kill(id string) {
	c.hosts[id].off = true
	c.setAll(c.hosts[id], failed)
}

func (c *cluster) powerOn(h *host) {
	h.off, h.closing = false, false
	h.bootID++
	c.note(h.id, booted, "")
	orders := h.orders
	h.orders = nil
	for _, bootID := range orders {
		c.reboot(h, bootID)
	}
	c.after(serviceStart, func() {
		if h.answers() {
			c.setAll(h, started)
		}
	})
}

func (h *host) answers() bool { return !h.off && !h.closing }

func (c *cluster) reboot(h *host, bootID int) {
	if h.closing {
		h.orders = append(h.orders, bootID)
		return
	} else if bootID != h.bootID && !c.ignoreBootID {
		return
	}
	h.closing = true
	c.note(h.id, rebooted, "")
	c.setAll(h, stopped)
	c.after(h.shutdown, func() { h.off = true })
	if !h.neverReturns {
		c.after(h.shutdown+h.boot, func() { c.powerOn(h) })
	}
}

func (c *cluster) health(id, service string) error {
	switch h := c.hosts[id]; {
	case h.off:
		return errSilent
	case !h.up[service]:
		return gate.ErrStopped
	case service == lb:
		return nil
	}
	members := c.running(etcd)
	if all := len(members); 2*len(slices.DeleteFunc(members, func(id string) bool { return !c.hosts[id].up[etcd] })) <= all {
		return errors.New("etcd has no leader")
	}
	return nil
}

func (c *cluster) probe(_ context.Context, service gate.Service) gate.Health {
	health := gate.Health{}
	c.do(func() {
		for _, id := range c.running(string(service)) {
			health[id] = c.health(id, string(service))
		}
	})
	return health
}

func (c *cluster) apiAnswers() bool {
	return slices.ContainsFunc(c.running(api), func(id string) bool { return c.health(id, api) == nil })
}

func (c *cluster) stateRun(h *host, states func(*host) error) error {
	h.queue <- struct{}{}
	defer func() { <-h.queue }()
	for deadline := time.Now().Add(15 * time.Second); time.Now().Before(deadline); time.Sleep(500 * time.Millisecond) {
		answers := false
		if c.do(func() { answers = h.answers() }); answers {
			return states(h)
		}
	}
	return errSilent
}

// restart waits for a master that is down. It dawdles after the permit,
// so that for a while only the permit tells that the service is going.
func (c *cluster) restart(h *host, service string) error {
	var refusal error
	for tries := 30; tries > 0; time.Sleep(330 * time.Millisecond) {
		var asked *gate.Gate
		if c.do(func() { asked = c.gate }); asked == nil {
			continue
		}
		tries--
		var release func()
		if release, refusal = asked.Permit(context.Background(), gate.Service(service), h.id, func(error) bool { return false }); refusal != nil {
			continue
		}
		time.Sleep(300 * time.Millisecond)
		c.do(func() { c.set(h, service, stopped) })
		time.Sleep(serviceStart)
		c.do(func() {
			if h.answers() {
				c.set(h, service, started)
			}
		})
		release()
		return nil
	}
	return refusal
}

func (c *cluster) readyPods(h *host) {
	if h.podsUnready && !h.podsStuck {
		h.podsUnready = false
		c.note(h.id, podsReady, "")
	}
}

// mend ends every fault, as an operator would.
func (c *cluster) mend() {
	c.do(func() {
		for _, id := range slices.Sorted(maps.Keys(c.hosts)) {
			h := c.hosts[id]
			stuck, dead := h.podsStuck, h.off && (h.neverReturns || !h.closing)
			h.neverReturns, h.budgetBlocks, h.podsStuck = false, false, false
			if stuck {
				c.readyPods(h)
			}
			if dead {
				c.powerOn(h)
			}
		}
	})
}
