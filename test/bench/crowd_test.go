package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hakube/hakube/pkg/minion"
	"github.com/hakube/hakube/pkg/module"
	"github.com/hakube/hakube/test/hktest"
)

const (
	// crowdVariable turns this test program into a process of minions.
	crowdVariable = "HK_CROWD"
	// perProcess keeps a process well within 20,000 open files.
	perProcess = 2500
	// atOnce is how many minions of a process enrol at once, or run a job that changes something.
	// With thousands runnable, Go would leave some unable to answer a keepalive, as no real machine does.
	atOnce = 50
	// milestone is how many must start within one deadline.
	milestone = 250
)

func TestMain(m *testing.M) {
	if orders := os.Getenv(crowdVariable); orders != "" {
		fmt.Fprintln(os.Stderr, serveCrowd(orders))
		os.Exit(1)
	}
	os.Exit(hktest.Main(m))
}

type crowdOrders struct {
	Master, Token, Dir string
	First, Count       int
}

// serveCrowd runs the real minion code, each minion with its own key, folder and connections, until one fails.
func serveCrowd(encoded string) error {
	var orders crowdOrders
	if err := json.Unmarshal([]byte(encoded), &orders); err != nil {
		return err
	}
	registry, failed := module.All(), make(chan error)
	enrolling, working := make(chan struct{}, atOnce), make(chan struct{}, atOnce)
	for i := range orders.Count {
		id := fmt.Sprint("minion-", orders.First+i)
		config := minion.Config{Master: orders.Master, Token: orders.Token, ID: id, DataDir: filepath.Join(orders.Dir, id)}
		select {
		case enrolling <- struct{}{}:
		case err := <-failed:
			return err
		}
		if i%milestone == 0 {
			fmt.Fprintln(os.Stderr, "starting", i)
		}
		log := slog.New(hooks{slog.DiscardHandler, map[string]func(){
			"connected":   sync.OnceFunc(func() { <-enrolling }),
			"job started": func() { working <- struct{}{} },
			"job ended":   func() { <-working },
		}})
		go func() { failed <- minion.Serve(context.Background(), config, registry, log, func() {}) }()
	}
	asked := make(chan os.Signal, 1)
	signal.Notify(asked, syscall.SIGUSR1)
	for fmt.Fprintln(os.Stderr, "started"); ; {
		select {
		case err := <-failed:
			return err
		case <-asked:
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			fmt.Fprintln(os.Stderr, "sample", runtime.NumGoroutine(), memory.HeapAlloc)
		}
	}
}

// hooks act on what a minion logs, and pass its warnings on.
type hooks struct {
	slog.Handler
	byMessage map[string]func()
}

func (hooks) Enabled(context.Context, slog.Level) bool { return true }

func (h hooks) Handle(ctx context.Context, record slog.Record) error {
	if act := h.byMessage[record.Message]; act != nil {
		act()
	} else if record.Level >= slog.LevelWarn {
		return slog.Default().Handler().Handle(ctx, record)
	}
	return nil
}

// crowd is a large fleet. Its folders are in memory, since real minions do not share a disk.
type crowd struct {
	t         testing.TB
	master    *hktest.Master
	size      int
	dir       string
	processes []*hktest.Process
}

// startCrowd returns once every minion has connected and reported.
func startCrowd(t testing.TB, master *hktest.Master, size int) *crowd {
	return startCrowdAt(t, master, master.Address, size)
}

// startCrowdAt gives the minions another way to the master.
func startCrowdAt(t testing.TB, master *hktest.Master, address string, size int) *crowd {
	dir, err := os.MkdirTemp("/dev/shm", "hkcrowd")
	hktest.Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	c, token := &crowd{t: t, master: master, size: size, dir: dir}, master.Token()
	self, err := os.Executable()
	hktest.Check(t, err)
	for first := 0; first < size; first += perProcess {
		orders, err := json.Marshal(crowdOrders{address, token, dir, first, min(perProcess, size-first)})
		hktest.Check(t, err)
		cmd := exec.Command(self)
		cmd.Env = append(os.Environ(), crowdVariable+"="+string(orders))
		process := hktest.StartCommand(t, cmd)
		t.Cleanup(func() {
			if t.Failed() {
				t.Logf("minions from %d logged:\n%.3000s", first, process.Log())
			}
		})
		for i := 0; i < min(perProcess, size-first); i += milestone {
			process.AwaitLog(fmt.Sprintln("starting", i))
		}
		process.AwaitLog("started")
		c.processes = append(c.processes, process)
	}
	c.awaitHeard(time.Time{})
	return c
}

type listedMinion struct {
	Connected bool
	Heartbeat time.Time `json:"last_heartbeat"`
}

func (c *crowd) list() []listedMinion {
	return hktest.JSON[[]listedMinion](c.master.Must("minion", "list", "--out", "json"))
}

// awaitHeard waits until every minion is connected, and has been heard on the bus after since.
func (c *crowd) awaitHeard(since time.Time) {
	hktest.Await(c.t, "every minion to connect and report", func() error {
		asked, heard := time.Now(), 0
		for _, m := range c.list() {
			if m.Connected && m.Heartbeat.After(since) {
				heard++
			}
		}
		if heard < c.size {
			time.Sleep(min(2*time.Since(asked), time.Second)) // or the lists would take much of the CPU that they wait for
			return fmt.Errorf("%d of %d have", heard, c.size)
		}
		return nil
	})
}

// ping is a whole command, which every minion must answer.
func (c *crowd) ping() {
	if answers := hktest.JSON[map[string]bool](c.master.Must("run", "*", "test.ping", "--out", "json")); len(answers) != c.size {
		c.t.Fatalf("%d of %d minions answered", len(answers), c.size)
	}
}

// cpu is what the minions have used.
func (c *crowd) cpu() (total time.Duration) {
	for _, process := range c.processes {
		total += process.CPU()
	}
	return total
}
