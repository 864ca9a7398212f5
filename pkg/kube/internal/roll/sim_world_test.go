package roll_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/hakube/hakube/pkg/kube/internal/roll"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// world is the cluster as one life of the master reaches it.
type world struct{ *life }

type job struct {
	done chan struct{}
	err  error
}

func (w world) call(ctx context.Context, id, name string, act func(*host) error) error {
	return w.step(id, name, func() (err error) {
		if err = context.Cause(ctx); err == nil {
			w.do(func() { err = act(w.hosts[id]) })
		}
		return err
	})
}

func (w world) callAPI(ctx context.Context, id, name string, act func(*host) error) error {
	return w.call(ctx, id, name, func(h *host) error {
		if !w.apiAnswers() {
			return errors.New("no API server is ready")
		}
		return act(h)
	})
}

func (w world) Cordoned(ctx context.Context, id string) (is bool, err error) {
	err = w.callAPI(ctx, id, "Cordoned", func(h *host) error {
		is = h.unschedulable
		return nil
	})
	return is, err
}

func (w world) SetCordon(ctx context.Context, id string, on bool) error {
	return w.callAPI(ctx, id, "SetCordon", func(h *host) error {
		if on && !h.unschedulable {
			w.note(id, cordoned, "")
		} else if !on && h.unschedulable {
			h.empty = false // new pods come at once
			w.note(id, uncordoned, "")
		}
		h.unschedulable = on
		return nil
	})
}

// Workloads gives one, named as its node.
func (w world) Workloads(ctx context.Context, id string) (workloads []*hakubev1.Workload, err error) {
	err = w.callAPI(ctx, id, "Workloads", func(h *host) error {
		if !h.empty {
			workloads = []*hakubev1.Workload{{Kind: "ReplicaSet", Name: id, Ready: 2}}
		}
		return nil
	})
	return workloads, err
}

func (w world) Evict(ctx context.Context, id string, force bool) error {
	return w.callAPI(ctx, id, "Evict", func(h *host) error {
		if h.budgetBlocks && !force {
			return errors.New("the budget web allows no eviction of web-1")
		} else if h.empty {
			return nil
		}
		h.empty, h.podsUnready = true, true
		w.note(id, drained, "")
		w.after(h.podsStart, func() { w.readyPods(h) })
		return errors.New("web-1 is terminating")
	})
}

func (w world) Restored(ctx context.Context, workloads []*hakubev1.Workload) error {
	return w.callAPI(ctx, workloads[0].GetName(), "Restored", func(h *host) error {
		if h.podsUnready {
			return errors.New("web has 1 of 2 pods ready")
		}
		return nil
	})
}

func (w world) HandOver(ctx context.Context, id string, heirs []string) error {
	return w.call(ctx, id, "HandOver", func(*host) error {
		if i := slices.IndexFunc(heirs, func(heir string) bool { return w.health(heir, etcd) == nil }); i >= 0 && w.leads == id {
			w.leads = heirs[i]
			w.note(w.leads, elected, "")
		}
		return nil
	})
}

func (w world) YieldAddress(ctx context.Context, id string) error {
	return w.call(ctx, id, "YieldAddress", func(*host) error {
		for _, heir := range w.running(lb) {
			if w.holds == id && heir != id && w.health(heir, lb) == nil {
				w.holds = heir
				w.note(heir, holding, "")
			}
		}
		return nil
	})
}

func (w world) SetVersions(id string, versions map[string]string) error {
	return w.call(context.Background(), id, "SetVersions", func(*host) error {
		if len(versions) > 0 && !w.planned[id] {
			w.planned[id] = true
			w.note(id, saved, "its versions")
		}
		return nil
	})
}

// Apply starts a job that outlives the master, unless the run has it already. Only one that failed is forgotten.
func (w world) Apply(ctx context.Context, id string, name roll.Job) error {
	key := fmt.Sprint(w.run.id, "/", id, "/", name)
	var j *job
	err := w.call(ctx, id, "Apply "+string(name), func(h *host) error {
		if j = w.jobs[key]; j == nil {
			j = &job{done: make(chan struct{})}
			w.jobs[key] = j
			w.note(id, applied, string(name))
			go func() {
				defer close(j.done)
				j.err = w.stateRun(h, func(h *host) error { return w.states(h, name) })
			}()
		}
		return nil
	})
	if err != nil {
		return err
	}
	select {
	case <-j.done:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if j.err != nil {
		w.do(func() { delete(w.jobs, key) })
	}
	return j.err
}

func (s *sim) states(h *host, name roll.Job) error {
	time.Sleep(40 * time.Millisecond)
	var stale []string
	upgrade := false
	s.do(func() {
		switch name {
		case roll.Stop:
			s.setAll(h, stopped)
		case roll.States, roll.Recover:
			if upgrade = s.planned[h.id] && !h.upgraded; upgrade {
				stale = slices.DeleteFunc(h.services(), func(service string) bool { return !h.up[service] || service == lb })
			}
			s.setAll(h, started)
		}
	})
	for _, service := range stale {
		if err := s.restart(h, service); err != nil {
			return err
		}
	}
	if upgrade {
		s.do(func() {
			h.upgraded = true
			s.note(h.id, upgraded, "")
		})
	}
	return nil
}

func (w world) BootID(ctx context.Context, id string) (bootID string, err error) {
	err = w.call(ctx, id, "BootID", func(h *host) error {
		if h.off {
			return errSilent
		}
		bootID = strconv.Itoa(h.bootID)
		return nil
	})
	return bootID, err
}

func (w world) Reboot(ctx context.Context, id, bootID string) error {
	return w.call(ctx, id, "Reboot", func(h *host) error {
		if h.off {
			return errSilent
		}
		boot, err := strconv.Atoi(bootID)
		w.reboot(h, boot)
		return err
	})
}

func (w world) Healthy(ctx context.Context, id string) error {
	return w.call(ctx, id, "Healthy", func(h *host) (err error) {
		if !h.answers() || h.runsPods() && !w.apiAnswers() {
			return errSilent
		}
		for _, service := range h.services() {
			err = errors.Join(err, w.health(id, service))
		}
		return err
	})
}

func (world) Explain(_ context.Context, id string) string { return "the log of " + id }
