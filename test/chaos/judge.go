package chaos

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

type verdict []string

func (v *verdict) breach(format string, args ...any) { *v = append(*v, fmt.Sprintf(format, args...)) }

func clock(at time.Time) string { return at.UTC().Format("15:04:05.000") }

// Judge gives the breaches, each after the name of its rule. A history that shows too little to tell is one.
func (h History) Judge() (breaches []string) {
	var v verdict
	v.checkQuorum(h)
	v.checkOnce(h)
	v.checkLock(h)
	v.checkWrites("tokens", h.Tokens)
	if h.Schedule.Work != Bootstrap {
		v.checkWrites("objects", h.Objects)
	}
	v.checkEnd(h)
	return v
}

// count gives the number of events since the work began, by name.
func (h History) count(what What, host string) map[string]int {
	counts := map[string]int{}
	for _, e := range h.Events {
		if e.What == what && e.Host == host && !e.At.Before(h.From) {
			counts[e.Name]++
		}
	}
	return counts
}

// checkOnce also judges what a job under a new id could repeat. Only a fault on a host lets it run a hook again.
func (v *verdict) checkOnce(h History) {
	jobs := 0
	for _, host := range Nodes {
		for job, n := range h.count(JobStarted, host) {
			if jobs++; n > 1 {
				v.breach("once: the job %s started %d times on %s", job, n, host)
			}
		}
		due, faults, crashes := 0, 0, 0
		if h.Schedule.Work == Reboots && slices.Contains(h.Schedule.Targets, host) {
			due = 1
		}
		for _, f := range h.Faults {
			if f.Host == host {
				if faults++; f.Kind == Crash {
					crashes++
				}
			}
		}
		if n := h.Boots[host]; n < due || n > due+crashes {
			v.breach("once: %s booted %d times, with %d reboots due and %d crashes", host, n, due, crashes)
		}
		if n := h.Hooks[host]; n < due || n > due*(1+faults) {
			v.breach("once: %s ran its hook %d times, with %d due and %d faults", host, n, due, faults)
		}
		if stops := h.count(Stopping, host); due > crashes && stops["kubelet"] == 0 {
			v.breach("evidence: the journal of %s shows no stop before its reboot", host)
		}
	}
	if jobs == 0 {
		v.breach("evidence: the journals show no job")
	}
	clusters := map[string]bool{}
	for _, e := range h.Events {
		if e.What == Founded {
			clusters[e.Name] = true
		}
	}
	if len(clusters) != 1 {
		v.breach("once: etcd was founded as %v", slices.Sorted(maps.Keys(clusters)))
	}
}

// checkLock wants one node out of service at a time, which is all that the limits allow with one worker.
func (v *verdict) checkLock(h History) {
	for _, cordoned := range h.Cordons {
		if len(cordoned) > 1 {
			v.breach("lock: %v were cordoned together", cordoned)
		}
	}
	if h.Schedule.Work == Bootstrap {
		return
	} else if len(h.Cordons) == 0 {
		v.breach("evidence: no client read the cordons")
	}
	out := ""
	for _, e := range h.Events {
		switch {
		case e.Name != "kubelet" || e.At.Before(h.From):
		case e.What == Stopping && out != "" && out != e.Host:
			v.breach("lock: at %s %s was stopped before %s was back", clock(e.At), e.Host, out)
		case e.What == Stopping:
			out = e.Host
		case e.Host == out:
			out = ""
		}
	}
}

func (v *verdict) checkWrites(what string, w Writes) {
	stored := slices.Sorted(slices.Values(w.Stored))
	lost := slices.DeleteFunc(slices.Clone(w.Acknowledged), func(name string) bool {
		_, found := slices.BinarySearch(stored, name)
		return found
	})
	if len(lost) > 0 {
		v.breach("writes: %d acknowledged %s are lost, such as %s", len(lost), what, lost[0])
	} else if len(w.Acknowledged) == 0 {
		v.breach("evidence: no write of %s was acknowledged", what)
	}
}

// checkEnd lets a run fail only for a fault that it met, and never for the master's death.
func (v *verdict) checkEnd(h History) {
	for _, a := range h.Attempts {
		met := func(f Injection) bool {
			return f.Kind != KillMaster && !f.Healed.IsZero() && f.Began.Before(a.To) && f.Healed.After(a.From)
		}
		if !a.Succeeded && !slices.ContainsFunc(h.Faults, met) {
			v.breach("end: %q failed with no fault to blame: %s", a.Command, a.Error)
		}
	}
	if len(h.Attempts) == 0 || !h.Attempts[len(h.Attempts)-1].Succeeded {
		v.breach("end: the work did not finish")
	}
	for _, f := range h.Schedule.Faults {
		if !slices.ContainsFunc(h.Faults, func(done Injection) bool { return done.Fault == f }) {
			v.breach("evidence: this never came: %s", f)
		}
	}
}
