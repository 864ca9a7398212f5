package fleet

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hakube/hakube/pkg/backup"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
	"github.com/hakube/hakube/test/hktest"
)

// serveWith starts a master with more variables and with metrics, and gives a scrape of those.
func serveWith(t *testing.T, m *hktest.Master, env ...string) (scrape func() string) {
	t.Helper()
	address := hktest.Reserve(t, "127.0.0.1:0")
	m.Process = hktest.Start(t, env, "hkmaster", "serve", "--data-dir", m.DataDir, "--listen", m.Address, "--nats-listen", m.BusAddress,
		"--file-root", m.Path("states"), "--pillar-root", m.Path("pillar"), "--metrics-listen", address)
	m.AwaitLog("msg=serving")
	return func() string {
		response, err := http.Get("http://" + address + "/metrics")
		hktest.Check(t, err)
		defer func() { _ = response.Body.Close() }()
		return string(must(io.ReadAll(response.Body)))
	}
}

func minionWith(t *testing.T, m *hktest.Master, id string, env ...string) *hktest.Minion {
	n := m.NewMinion(id, "")
	n.Process = hktest.Start(t, env, "hkminion", "serve", "--config", n.ConfigFile, "--data-dir", n.DataDir, "--token", m.Token())
	return n.Connected()
}

func TestEveryMetricOfTheAlertsAndTheManualIsServed(t *testing.T) {
	t.Parallel()
	m, gate := hktest.NewMaster(t), "while ! test -e $DIR/go; do sleep 0.05; done"
	hktest.Check(t, os.Mkdir(m.DataDir, 0o700))
	s := must(store.Open(filepath.Join(m.DataDir, backup.Database)))
	hktest.Check(t, s.Write(store.Put(store.Slots, "w9", &hakubev1.Slot{Minion: "w9", Since: timestamppb.New(time.Now().Add(-time.Hour))})))
	hktest.Check(t, s.Write(store.Put(store.Meta, "epoch", &hakubev1.EpochRecord{Paused: true}))) // or the slot of no node would be freed
	hktest.Check(t, s.Close())
	scrape := serveWith(t, m)
	m.Enrol("a")
	m.Write("states/orch/bad.sls", shell("fail", "false"))
	m.Write("states/orch/slow.sls", shell("wait", gate))
	m.Run("orch", "run", "bad").Exits(1)
	m.Must("run", "a", "test.ping")
	m.Must("orch", "run", "slow", "--detach")

	var served string
	hktest.Await(t, "the metrics", func() error {
		served = scrape()
		return hktest.Contains(served, "\nhakube_minions_connected 1\n", "\nhakube_minions{state=\"accepted\"} 1\n", "\nhakube_jobs_total 1\n",
			"\nhakube_job_results_total{outcome=\"succeeded\"} 1\n", "\nhakube_runs_total{status=\"failed\"} 1\n", "\nhakube_runs_running 1\n",
			"\nhakube_last_run_failed{name=\"bad\"} 1\n", "\nhakube_lock_age_seconds{maintenance=\"false\",minion=\"w9\"} 3",
			"\nhakube_automatic_runs_paused 1\n", "\ngo_goroutines ", "\nprocess_resident_memory_bytes ", "\npromhttp_metric_handler_errors_total{cause=\"gathering\"} 0\n")
	})
	m.Write("go", "")
	m.Must("orch", "watch")
	name, manual := regexp.MustCompile(`hakube_[a-z_]+`), string(must(os.ReadFile("../../docs/monitoring.md")))
	for _, metric := range name.FindAllString(string(must(os.ReadFile("../../deploy/prometheus/alerts.yml")))+manual, -1) {
		if !strings.Contains(served, "# TYPE "+metric+" ") {
			t.Errorf("%s is not served", metric)
		}
	}
	for _, metric := range name.FindAllString(served, -1) {
		if !strings.Contains(manual, "`"+metric) {
			t.Fatalf("%s is not in docs/monitoring.md", metric)
		}
	}
}

// notifySocket stands in for systemd's.
func notifySocket(t *testing.T) (env []string, expect func(string)) {
	name := fmt.Sprintf("@hktest-%d-%s", os.Getpid(), filepath.Base(t.TempDir()))
	socket := must(net.ListenPacket("unixgram", name))
	t.Cleanup(func() { _ = socket.Close() })
	return []string{"NOTIFY_SOCKET=" + name, "WATCHDOG_USEC=200000"}, func(want string) {
		t.Helper()
		hktest.Check(t, socket.SetReadDeadline(time.Now().Add(hktest.Deadline)))
		got := make([]byte, 100)
		n, _, err := socket.ReadFrom(got)
		hktest.Check(t, err)
		equal(t, "what systemd is told", string(got[:n]), want)
	}
}

func TestBothDaemonsFeedTheWatchdogAndPassItOnToNoCommand(t *testing.T) {
	t.Parallel()
	m := hktest.NewMaster(t)
	masterEnv, fromMaster := notifySocket(t)
	minionEnv, fromMinion := notifySocket(t)
	serveWith(t, m, masterEnv...)
	fromMaster("READY=1")
	fromMaster("WATCHDOG=1")
	minionWith(t, m, "a", minionEnv...)
	fromMinion("READY=1")
	if env := m.Must("run", "a", "cmd.run", "env").Exits(0, "PATH=").Stdout; strings.Contains(env, "NOTIFY_SOCKET") || strings.Contains(env, "WATCHDOG_") {
		t.Error("a command has inherited systemd's variables")
	}
	m.Kill()
	for range 20 { // more than the socket holds
		fromMinion("WATCHDOG=1")
	}
}
