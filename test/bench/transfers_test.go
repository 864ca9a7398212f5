package bench

import (
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hakube/hakube/pkg/minion"
	"github.com/hakube/hakube/test/hktest"
)

// BenchmarkTransfers sends one artifact to 500 minions at once, and meanwhile pings them all and watches their
// heartbeats. Then each returns 1 MiB at once. It fails if a transfer or a job does, or a heartbeat is missed.
func BenchmarkTransfers(b *testing.B) {
	const size, mebibytes = 500, 32
	master := hktest.StartMaster(b)
	c, content := startCrowd(b, master, size), make([]byte, mebibytes<<20)
	_, err := rand.Read(content)
	hktest.Check(b, err)
	hktest.Check(b, os.WriteFile(master.Path("program"), content, 0o600))
	added := hktest.JSON[[]struct{ Digest string }](master.Must("artifact", "add", "kubelet", "1.0.0", master.Path("program"), "--out", "json"))
	found := figures{"ping-before-s": median(5, c.ping).Seconds(), "master-before-MiB": master.Peak()}

	var transfers errgroup.Group
	started, ended := time.Now(), make(chan error, 1)
	for i := range size {
		transfers.Go(func() error {
			client, err := minion.Dial(minion.Config{DataDir: filepath.Join(c.dir, fmt.Sprint("minion-", i))})
			if err != nil {
				return err
			}
			defer client.Close()
			return client.Fetch(b.Context(), added[0].Digest, io.Discard)
		})
	}
	go func() { ended <- transfers.Wait() }()
	var pings []time.Duration
	var silence time.Duration
	for len(pings) == 0 || len(ended) == 0 {
		pings = append(pings, median(1, c.ping))
		asked := time.Now()
		for _, m := range c.list() {
			silence = max(silence, asked.Sub(m.Heartbeat))
		}
	}
	hktest.Check(b, <-ended)
	if silence > 30*time.Second {
		b.Fatalf("a minion, which beats every 15 s, was not heard for %s", silence)
	}
	slices.Sort(pings)
	found["MiB/s"], found["master-peak-MiB"], found["longest-silence-s"] = size*mebibytes/time.Since(started).Seconds(), master.Peak(), silence.Seconds()
	found["ping-meanwhile-s"], found["ping-worst-s"] = pings[len(pings)/2].Seconds(), pings[len(pings)-1].Seconds()

	master.Write("text", fmt.Sprintf("%x", content[:1<<19]))
	master.Must("run", "*", "cmd.run", "cat "+master.Path("text"), "--async")
	master.Must("job", "show", "--wait", "--out", "json").Exits(0, "left out")
	found["master-returns-peak-MiB"] = master.Peak()
	found.report(b)
}
