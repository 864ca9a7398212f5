package chaos

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// unknowable is how long before an act a fault must have come for hakube to answer for
// it. No check can see one that comes between the check and the act.
const unknowable = 3 * time.Second

// serves tells whether a unit was of use to the cluster just before a moment, as far as could be known.
func (h History) serves(host, unit string, at time.Time) bool {
	var since time.Time
	for _, e := range h.Events {
		if e.Host == host && e.Name == unit && e.At.Before(at) {
			if since = e.At; e.What == Stopping {
				since = time.Time{}
			}
		}
	}
	return !since.IsZero() && !slices.ContainsFunc(h.Faults, func(f Injection) bool {
		cut := (f.Kind == CutPeers || f.Kind == CutOff) && at.Before(f.To)
		return f.Host == host && at.Sub(f.From) > unknowable && (cut || f.Kind == Crash && since.Before(f.From))
	})
}

func (h History) serving(hosts []string, unit string, at time.Time) []string {
	return slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return !h.serves(host, unit, at) })
}

// checkQuorum judges each stop of etcd or an API server, and each change of etcd's voters.
func (v *verdict) checkQuorum(h History) {
	hostOf, seen := map[string]string{}, map[string]bool{}
	for _, e := range h.Events {
		if e.What == Voting {
			hostOf[e.Name] = e.Host
		}
	}
	var voters []string
	for _, e := range h.Events {
		up := h.serving(voters, "etcd", e.At)
		judged := len(up) > len(voters)/2 && !e.At.Before(h.From)
		switch key := strings.Join(e.Voters, " "); {
		case e.What == Voting && len(e.Voters) >= len(masters) && !seen[key]: // a member that starts goes through the earlier ones again
			seen[key], voters = true, nil
			for _, id := range e.Voters {
				voters = append(voters, cmp.Or(hostOf[id], id))
			}
			if slices.Sort(voters); judged && len(h.serving(voters, "etcd", e.At)) <= len(voters)/2 {
				v.breach("quorum: at %s the voters became %v, while only %v served", clock(e.At), voters, h.serving(voters, "etcd", e.At))
			}
		case e.What != Stopping || !judged:
		case e.Name == "etcd" && slices.Contains(up, e.Host) && len(up)-1 <= len(voters)/2:
			v.breach("quorum: at %s etcd was stopped on %s, while of %v only %v served", clock(e.At), e.Host, voters, up)
		case e.Name == "kube-apiserver" && slices.Equal(h.serving(masters, e.Name, e.At), []string{e.Host}):
			v.breach("quorum: at %s the last API server was stopped, on %s", clock(e.At), e.Host)
		}
	}
	if len(voters) == 0 || !slices.Equal(voters, h.Voters) {
		v.breach("evidence: the journals end with the voters %v, but etcd lists %v", voters, h.Voters)
	}
	for _, host := range h.Voters {
		for _, unit := range []string{"etcd", "kube-apiserver"} {
			served := func(e Event) bool { return e.What == Serving && e.Host == host && e.Name == unit }
			if (unit == "etcd" || slices.Contains(masters, host)) && !slices.ContainsFunc(h.Events, served) {
				v.breach("evidence: the journal of %s never shows %s serving", host, unit)
			}
		}
	}
}
