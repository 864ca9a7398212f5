//go:build soak

package bench

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hakube/hakube/test/hktest"
)

const (
	soakCrowd = 20
	// A cycle has so many rounds of work, one disturbance of each kind, and one sample.
	roundsPerCycle = 5
	roundEvery     = 3 * time.Second
	mebibyte       = 1 << 20
)

const soakOrchestration = `apply:
  salt.state:
    - tgt: '*'
    - sls: app
    - batch: 5
ping:
  salt.function:
    - tgt: '*'
    - name: test.ping
    - require:
      - salt: apply
`

// soak is a master with small retention, so that it is at its limits by the end of the warm-up.
type soak struct {
	t       *testing.T
	master  *hktest.Master
	metrics string
	token   string
	link    *hktest.Link
	crowd   *crowd
	// steady is a whole hkminion that stays up.
	steady *hktest.Minion
	gauges []*gauge
}

// TestSoak works a fleet steadily for HK_SOAK, and fails if anything grows after the first third of that.
func TestSoak(t *testing.T) {
	length, err := time.ParseDuration(cmp.Or(os.Getenv("HK_SOAK"), "20m"))
	if err != nil || length < 5*time.Minute {
		t.Fatal("HK_SOAK must be a time of at least 5m")
	}
	s := startSoak(t)
	rounds := time.NewTicker(roundEvery)
	defer rounds.Stop()
	cycle := 0
	for end := time.Now().Add(length); time.Now().Before(end); cycle++ {
		for round := range roundsPerCycle {
			s.work(cycle*roundsPerCycle + round)
			<-rounds.C
		}
		s.sample()
		s.disturb(cycle)
	}
	t.Logf("%d rounds", cycle*roundsPerCycle)
	for _, g := range s.gauges {
		if err := g.check(); err != nil {
			t.Error(err)
		} else {
			early, late := g.ends()
			t.Logf("%s: %.2f, then %.2f; at most %.2f", g.name, early, late, slices.Max(g.samples))
		}
	}
}

func startSoak(t *testing.T) *soak {
	s := &soak{t: t, master: hktest.NewMaster(t), metrics: hktest.Reserve(t, "127.0.0.1:0")}
	s.master.ServeWith("--metrics-listen", s.metrics, "--keep-jobs", "20", "--keep-runs", "5", "--keep-audit-for", "1m")
	s.link, s.token = s.master.Link(), s.master.Token("--ttl", "8760h")
	s.crowd = startCrowdAt(t, s.master, s.link.Address, soakCrowd)
	s.steady = hktest.NewMinion(t, "steady", "id: steady\nmaster: "+s.link.Address).Serve("--token", s.token).Connected()
	s.crowd.size++
	s.master.Write("states/orch/soak.sls", soakOrchestration)
	s.master.Write("states/app.sls", "$DIR/out-{{ grains.id }}:\n  file.managed:\n    - contents: round {{ pillar.round }}\n")
	s.master.Write("pillar/top.sls", "base: {'*': [app]}")
	return s
}

func (s *soak) work(round int) {
	s.master.Write("pillar/app.sls", fmt.Sprint("round: ", round))
	s.master.Must("orch", "run", "soak")
	if got := s.master.Read("out-steady"); got != fmt.Sprintln("round", round) {
		s.t.Fatalf("round %d wrote %q", round, got)
	}
	s.crowd.ping()
	s.master.Must("run", "steady or minion-0", "cmd.run", "seq 20000")
	s.master.Must("run", "*", "grains.setval", "round", fmt.Sprint(round))
	s.master.Run("run", "steady", "cmd.run", "false").Exits(1)
}

// disturb edits the state tree, lets a minion and a follower of events come and go, and cuts every session.
func (s *soak) disturb(cycle int) {
	s.master.Write("states/unused.sls", fmt.Sprint("# ", cycle))
	follower := s.master.Start("events")
	follower.AwaitLog("following events")
	guest := s.master.NewMinion(fmt.Sprint("guest-", cycle), "").Serve("--token", s.token).Connected()
	s.master.Must("minion", "delete", guest.ID)
	guest.Kill()
	follower.Kill()
	s.link.Cut()
	cut := time.Now()
	s.link.Heal()
	s.crowd.awaitHeard(cut)
}

func (s *soak) sample() {
	metrics := s.scrape()
	s.note("the master's goroutines", 5, metrics("go_goroutines"))
	s.note("the master's open files", 3, metrics("process_open_fds"))
	s.note("the master's heap goal, in MiB", 1, metrics("go_memstats_next_gc_bytes")/mebibyte)
	s.note("the master's anonymous MiB", 3, s.master.Anonymous())
	s.note("the master's database, in MiB", 0.8, s.sizeOf(filepath.Join(s.master.DataDir, "master.db")))
	s.note("the master's folder, in MiB", 0.8, s.sizeOf(s.master.DataDir))
	s.note("an hkminion's anonymous MiB", 2, s.steady.Anonymous())

	process := s.crowd.processes[0]
	before := len(process.Log())
	process.Signal(syscall.SIGUSR1)
	var goroutines, heap float64
	hktest.Await(s.t, "the minions' sample", func() error {
		_, err := fmt.Sscanf(process.Log()[before:], "sample %f %f\n", &goroutines, &heap)
		return err
	})
	s.note("a minion's goroutines", 0.2, goroutines/soakCrowd)
	s.note("a minion's live heap, in MiB", 0.04, heap/soakCrowd/mebibyte)
}

func (s *soak) note(name string, slack, sample float64) {
	i := slices.IndexFunc(s.gauges, func(g *gauge) bool { return g.name == name })
	if i < 0 {
		i, s.gauges = len(s.gauges), append(s.gauges, &gauge{name: name, slack: slack})
	}
	s.gauges[i].samples = append(s.gauges[i].samples, sample)
}

func (s *soak) scrape() func(metric string) float64 {
	response, err := http.Get("http://" + s.metrics + "/metrics")
	hktest.Check(s.t, err)
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	hktest.Check(s.t, err)
	return func(metric string) (sample float64) {
		_, rest, _ := strings.Cut(string(text), "\n"+metric+" ")
		if _, err := fmt.Sscan(rest, &sample); err != nil {
			s.t.Fatalf("the metrics lack %s", metric)
		}
		return sample
	}
}

// sizeOf counts blocks, since the length of the database doubles long before it is filled.
func (s *soak) sizeOf(path string) (mebibytes float64) {
	hktest.Check(s.t, filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, gone := entry.Info(); gone == nil {
			mebibytes += float64(info.Sys().(*syscall.Stat_t).Blocks*512) / mebibyte
		}
		return nil
	}))
	return mebibytes
}
