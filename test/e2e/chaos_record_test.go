//go:build e2e && long && chaos

package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
	"github.com/hakube/hakube/test/chaos"
	"github.com/hakube/hakube/test/traffic/history"
)

const tokenEvery = 100 * time.Millisecond

// recording is a schedule under way. Its cluster's nodes are those that are to stay.
type recording struct {
	cluster
	chaos.History
	master *grpc.ClientConn
	// injected counts the schedule's faults that have come, and dead is a host that never returns.
	injected int
	dead     string

	boots      boots
	traffic    traffic
	journals   map[string]string
	stopTokens func()
	// tokensMu guards Tokens until stopTokens has returned.
	tokensMu sync.Mutex
}

func (c cluster) startRecording(t *testing.T, s chaos.Schedule) *recording {
	r := &recording{cluster: c, History: chaos.History{Schedule: s}, boots: c.countBoots(t), journals: map[string]string{}}
	c.onEach(t, c.nodes, ": >"+hookLog)
	if s.Work != chaos.Bootstrap {
		// Two clients, so that one writes while the other's host is down.
		clients := c
		clients.nodes = []string{chaos.Worker, masters[slices.IndexFunc(masters, func(host string) bool { return host != s.Targets[0] })]}
		r.traffic = clients.startTraffic(t)
	}
	var err error
	soon := backoff.Config{BaseDelay: chaosTick, Multiplier: 1, MaxDelay: chaosTick}
	r.master, err = grpc.NewClient("unix://"+c.Path(t, chaos.Admin, masterData+"/master.sock"),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithConnectParams(grpc.ConnectParams{Backoff: soon, MinConnectTimeout: time.Minute}))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.master.Close() })
	ctx, stop := context.WithCancel(t.Context())
	var writing sync.WaitGroup
	writing.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(tokenEvery) {
			_ = r.writeToken(ctx) // only those that succeed are promised
		}
	})
	r.stopTokens = func() { stop(); writing.Wait() }
	return r
}

func (r *recording) writeToken(ctx context.Context, roles ...string) error {
	made, err := hakubev1.NewFleetServiceClient(r.master).CreateToken(ctx, &hakubev1.CreateTokenRequest{Ttl: durationpb.New(time.Hour), Roles: roles}, grpc.WaitForReady(true))
	if err == nil {
		r.tokensMu.Lock()
		defer r.tokensMu.Unlock()
		r.Tokens.Acknowledged = append(r.Tokens.Acknowledged, made.GetRecord().GetId())
	}
	return err
}

// readJournal keeps what it had of a host that is down.
func (r *recording) readJournal(host string) {
	if result := r.Exec(host, "journalctl", "--output", "short-unix", "--all", "--no-pager"); result.Status == 0 {
		r.journals[host] = result.Stdout
	}
}

func (r *recording) readEvents() {
	r.Events = nil
	for _, host := range chaos.Nodes {
		r.readJournal(host)
		r.Events = append(r.Events, chaos.ParseJournal(host, r.journals[host])...)
	}
	slices.SortStableFunc(r.Events, func(a, b chaos.Event) int { return a.At.Compare(b.At) })
}

// finishRecording reads the tokens from a master that was killed, so that they come from its disk.
func (r *recording) finishRecording(t *testing.T) {
	r.stopTokens()
	r.Sh(t, chaos.Admin, killMaster)
	var tokens []struct{ ID string }
	decode(t, r.Must(t, chaos.Admin, "hkmaster", "token", "list", "--out", "json"), &tokens)
	for _, token := range tokens {
		r.Tokens.Stored = append(r.Tokens.Stored, token.ID)
	}
	r.readEvents()
	r.Voters = strings.Fields(r.Sh(t, r.nodes[0], etcdctl+`member list | awk -F', ' '$6 == "false" { print $3 }' | sort`))

	r.Boots, r.Hooks = map[string]int{}, map[string]int{}
	r.boots.nodes = slices.DeleteFunc(slices.Clone(chaos.Nodes), func(host string) bool { return host == r.dead })
	rebooted, err := r.boots.rebooted()
	if err != nil {
		t.Fatal(err)
	}
	for _, host := range rebooted {
		r.Boots[host]++
	}
	for host, log := range r.onEach(t, r.boots.nodes, "cat "+hookLog) {
		r.Hooks[host] = len(strings.Fields(log))
	}
	if r.Schedule.Work != chaos.Bootstrap {
		r.readTraffic(t)
	}
	r.awaitHealth(t)
}

// readTraffic does not mind failed requests, which faults may cause.
func (r *recording) readTraffic(t *testing.T) {
	for _, log := range r.onEach(t, r.traffic.nodes, "systemctl disable --now hktraffic; cat "+trafficLog) {
		for line := range strings.Lines(log) {
			var request history.Request
			switch decode(t, line, &request); {
			case request.Error != "":
			case request.Kind == history.Write:
				r.Objects.Acknowledged = append(r.Objects.Acknowledged, request.Name)
			case request.Kind == history.ReadCordons && !slices.ContainsFunc(r.Cordons, func(known []string) bool { return slices.Equal(known, request.Cordoned) }):
				r.Cordons = append(r.Cordons, request.Cordoned)
			}
		}
	}
	r.Objects.Stored = strings.Fields(r.Kubectl(t, "get", "configmaps", "-n", history.Namespace, "-l", "session="+r.traffic.session,
		"--chunk-size=0", "-o", "jsonpath={.items[*].metadata.name}"))
}

// keepEvidence saves what the lab takes with it.
func (r *recording) keepEvidence(t *testing.T) {
	r.stopTokens()
	r.explainFailure(t)
	r.readEvents()
	r.readJournal(chaos.Admin)
	dir, err := os.MkdirTemp("/var/tmp", "hakube-chaos-"+strconv.FormatUint(r.Schedule.Seed, 10)+"-")
	if err != nil {
		t.Fatal(err)
	}
	recorded, err := json.MarshalIndent(r.History, "", " ")
	const runs = `hkmaster orch list; for id in $(hkmaster orch list | awk 'NR > 1 { print $1 }'); do hkmaster orch show $id; done`
	files := map[string]string{"history.json": string(recorded), "runs.txt": r.Exec(chaos.Admin, "sh", "-c", runs).Stdout}
	for host, journal := range r.journals {
		files[host+".journal"] = journal
	}
	for name, text := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	if t.Log("the history and the journals are in", dir); err != nil {
		t.Error(err)
	}
}
