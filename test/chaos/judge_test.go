package chaos

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func at(second int) time.Time { return time.Unix(int64(1000+second), 0) }

// story is a sound history, to be spoilt. Each host's member has the id of its place among the nodes.
type story struct{ History }

func (s *story) log(second int, host, format string, args ...any) {
	s.Events = append(s.Events, ParseJournal(host, fmt.Sprintf("%d.000000 %s ", at(second).Unix(), host)+fmt.Sprintf(format, args...))...)
}

func (s *story) stop(second int, host string, units ...string) {
	for _, unit := range units {
		s.log(second, host, "systemd[1]: Stopping %s.service - %[1]s...", unit)
	}
}

func (s *story) start(second int, host string) {
	s.log(second, host, `etcd[7]: {"level":"info","msg":"added member","cluster-id":"c1"}`)
	s.log(second, host, `etcd[7]: {"level":"info","msg":"%x switched to configuration voters=(10 11 12)"}`, 10+slices.Index(Nodes, host))
	s.log(second, host, `etcd[7]: {"level":"info","msg":"ready to serve client requests"}`)
	s.log(second, host, "kube-apiserver[8]: I1225 22:12:22.238060 8 secure_serving.go:211] Serving securely on [::]:6444")
	s.log(second, host, "systemd[1]: Started kubelet.service - kubelet.")
}

func (s *story) vote(second int, ids string, hosts ...string) {
	s.log(second, "m3", `etcd[7]: {"msg":"c switched to configuration voters=(%s) learners=(99)"}`, ids)
	s.Voters = hosts
}

func (s *story) fault(kind Kind, host string, from, to int) {
	s.Faults = append(s.Faults, Injection{Fault{Kind: kind, Host: host}, at(from), at(from), at(to), at(to)})
}

// reboots takes m1 out from 20 to 30, and m2 from 40 to 50.
func reboots() *story {
	each, writes := func() map[string]int { return map[string]int{"m1": 1, "m2": 1} }, Writes{[]string{"a", "b"}, []string{"b", "a", "unacknowledged"}}
	s := &story{History{
		Schedule: Schedule{Work: Reboots, Targets: []string{"m1", "m2"}}, From: at(10), Voters: masters, Boots: each(), Hooks: each(),
		Attempts: []Attempt{{From: at(10), To: at(90), Succeeded: true}}, Cordons: [][]string{nil, {"m1"}, {"m2"}}, Objects: writes, Tokens: writes,
	}}
	for _, host := range masters {
		s.start(0, host)
	}
	for i, host := range s.Schedule.Targets {
		s.log(20+20*i, host, `hkminion[9]: time=x level=INFO msg="job started" job=2-abc call=state.apply`)
		s.stop(20+20*i, host, "kubelet", "kube-apiserver", "etcd")
		s.start(30+20*i, host)
	}
	return s
}

func (s *story) failFirst() {
	s.Attempts = append([]Attempt{{From: at(10), To: at(15)}}, s.Attempts...)
}

func TestTheJudgeCatchesPlantedBreaches(t *testing.T) {
	for name, c := range map[string]struct {
		plant func(*story)
		// want starts the first breach; it is empty if there is none.
		want string
	}{
		"nothing":                        {func(*story) {}, ""},
		"a stop beside a crashed member": {func(s *story) { s.fault(Crash, "m3", 35, 36) }, "quorum: at 00:17:20.000 etcd was stopped on m2"},
		"that had come back":             {func(s *story) { s.fault(Crash, "m3", 32, 33); s.start(35, "m3") }, ""},
		"that crashed too late to know":  {func(s *story) { s.fault(Crash, "m3", 38, 60) }, ""},
		"a stop beside a cut member":     {func(s *story) { s.fault(CutPeers, "m3", 35, 45) }, "quorum"},
		"cut from the master alone":      {func(s *story) { s.fault(CutMaster, "m3", 35, 45) }, ""},
		"a stop of the cut member":       {func(s *story) { s.fault(CutOff, "m2", 35, 45) }, ""},
		"two stops":                      {func(s *story) { s.stop(21, "m3", "etcd"); s.start(22, "m3") }, "quorum"},
		"the last API server":            {func(s *story) { s.stop(41, "m1", "kube-apiserver"); s.stop(42, "m3", "kube-apiserver") }, "quorum: at 00:17:22.000 the last API server"},
		"a voter that does not run":      {func(s *story) { s.stop(60, "m1", "etcd"); s.vote(61, "10 11 12 13", "d", "m1", "m2", "m3") }, "quorum: at 00:17:41.000 the voters"},
		"a voter that does":              {func(s *story) { s.start(60, "w1"); s.vote(61, "10 11 12 13", Nodes...); s.start(62, "m1") }, ""},
		"a job twice":                    {func(s *story) { s.log(35, "m1", `hkminion[10]: msg="job started" job=2-abc`) }, "once: the job 2-abc"},
		"a second reboot":                {func(s *story) { s.Boots["m1"]++ }, "once: m1 booted 2"},
		"no reboot":                      {func(s *story) { s.Boots["m1"]-- }, "once: m1 booted 0"},
		"a hook twice":                   {func(s *story) { s.Hooks["m2"]++; s.fault(KillMaster, Admin, 41, 42) }, "once: m2 ran its hook"},
		"a second cluster":               {func(s *story) { s.log(60, "m1", `etcd[7]: {"msg":"added member","cluster-id":"c2"}`) }, "once: etcd was founded"},
		"two cordons":                    {func(s *story) { s.Cordons = append(s.Cordons, []string{"m2", "w1"}) }, "lock"},
		"two nodes stopped":              {func(s *story) { s.stop(45, "w1", "kubelet") }, "lock"},
		"a lost object":                  {func(s *story) { s.Objects.Stored = []string{"a"} }, "writes: 1 acknowledged objects"},
		"a lost token":                   {func(s *story) { s.Tokens.Stored = nil }, "writes: 2 acknowledged tokens"},
		"a failure in a fault":           {func(s *story) { s.failFirst(); s.fault(FillDisk, Admin, 12, 16) }, ""},
		"a failure before it":            {func(s *story) { s.failFirst(); s.fault(FillDisk, Admin, 16, 18) }, "end"},
		"a failure for a killed master":  {func(s *story) { s.failFirst(); s.fault(KillMaster, Admin, 12, 13) }, "end"},
		"no success":                     {func(s *story) { s.Attempts[0].Succeeded = false; s.fault(FillDisk, Admin, 12, 16) }, "end: the work did not finish"},
		"a fault that never came":        {func(s *story) { s.Schedule.Faults = []Fault{{Kind: Crash}} }, "evidence"},
		"empty journals":                 {func(s *story) { s.Events = nil }, "evidence"},
		"an API server that has only been started": {func(s *story) {
			s.stop(41, "m1", "kube-apiserver")
			s.log(42, "m1", "systemd[1]: Started kube-apiserver.service - kube-apiserver.")
			s.stop(43, "m3", "kube-apiserver")
		}, "quorum: at 00:17:23.000 the last API server"},
		"a voter never seen to serve": {func(s *story) {
			s.Events = slices.DeleteFunc(s.Events, func(e Event) bool { return e.What == Serving && e.Name == "etcd" })
		}, "evidence: the journal of m1 never shows etcd"},
		"no traffic": {func(s *story) { s.Objects = Writes{} }, "evidence"},
	} {
		s := reboots()
		c.plant(s)
		slices.SortStableFunc(s.Events, func(a, b Event) int { return a.At.Compare(b.At) })
		if got := strings.Join(s.Judge(), "\n"); !strings.HasPrefix(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func FuzzParseJournal(f *testing.F) {
	f.Add("-- Boot 1a --\n1.000000 m1 systemd[1]: Stopping etcd.service\n")
	f.Add(`1.5 m1 etcd[7]: {"msg":"c switched to configuration voters=(99999999999999999999 1)"}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, e := range ParseJournal("m1", text) {
			if e.Name == "" || !strings.Contains(text, e.Name) {
				t.Errorf("got %+v", e)
			}
		}
	})
}
