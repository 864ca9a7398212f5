//go:build e2e && long

package e2e

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	proberPath       = "/usr/local/bin/hkprober"
	proberLog        = "/run/hkprober.log"
	adminKubeconfig  = "/run/admin.kubeconfig"
	betweenRequests  = 50 * time.Millisecond
	proberGivesUp    = 2 * time.Second
	answeredInRecord = "ok"
)

// The test binary is also the prober, under that name.
func init() {
	if filepath.Base(os.Args[0]) == filepath.Base(proberPath) {
		log.Fatal(probeForever())
	}
}

// probeForever reads a namespace as an outside client does, each time over a new connection and
// however slow the earlier requests are. It prints when each request ended, and how.
func probeForever() error {
	config, err := clientcmd.BuildConfigFromFlags("", adminKubeconfig)
	if err != nil {
		return err
	}
	verified, err := rest.TLSConfigFor(config)
	if err != nil {
		return err
	}
	transport := &http.Transport{TLSClientConfig: verified, DisableKeepAlives: true}
	for ; ; time.Sleep(betweenRequests) {
		go func() {
			outcome := answeredInRecord
			if err := readNamespace(transport, config.Host); err != nil {
				outcome = err.Error()
			}
			fmt.Println(time.Now().UnixMilli(), outcome)
		}()
	}
}

func readNamespace(transport http.RoundTripper, server string) error {
	ctx, cancel := context.WithTimeout(context.Background(), proberGivesUp)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server+"/api/v1/namespaces/default", nil)
	if err != nil {
		return err
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if _, err = io.Copy(io.Discard, response.Body); response.StatusCode != http.StatusOK {
		return fmt.Errorf("status %d", response.StatusCode)
	}
	return err
}

// longestGap gives the longest time between two answers to the prober on admin, from before an event until after it.
func (c cluster) longestGap(t *testing.T, event string, during func()) (gap time.Duration) {
	t.Helper()
	if c.Exec("admin", "test", "-x", proberPath).Status != 0 {
		program, err := os.ReadFile("/proc/self/exe")
		if err != nil {
			t.Fatal(err)
		}
		c.WriteFile(t, "admin", proberPath, string(program))
		c.Must(t, "admin", "chmod", "755", proberPath)
	}
	c.Sh(t, "admin", "hkmaster kubeconfig >"+adminKubeconfig+"; : >"+proberLog+"; systemd-run --collect --unit hkprober -p StandardOutput=append:"+proberLog+" "+proberPath)
	defer c.Exec("admin", "systemctl", "stop", "hkprober")
	settled := func() {
		c.Await(t, "a second of nothing but answers", patience, func() error {
			return c.Exec("admin", "sh", "-c", "tail -20 "+proberLog+"; [ $(tail -20 "+proberLog+" | grep -c ' ok$') = 20 ]").Err()
		})
	}
	settled()
	during()
	c.Sh(t, "admin", "wc -l <"+proberLog+" >"+proberLog+".mark")
	c.Await(t, "the requests that were on their way", patience, func() error {
		return c.Exec("admin", "sh", "-c", "[ $(wc -l <"+proberLog+") -gt $(($(cat "+proberLog+".mark) + 60)) ]").Err()
	})
	settled()

	var answers, failures []time.Time
	causes := map[string]int{}
	for line := range strings.Lines(c.Must(t, "admin", "cat", proberLog)) {
		stamp, outcome, _ := strings.Cut(strings.TrimSpace(line), " ")
		millis, err := strconv.ParseInt(stamp, 10, 64)
		if err != nil {
			t.Fatalf("the prober wrote %q", line)
		}
		if outcome == answeredInRecord {
			answers = append(answers, time.UnixMilli(millis))
		} else {
			failures = append(failures, time.UnixMilli(millis))
			causes[outcome[strings.LastIndex(outcome, ":")+1:]]++
		}
	}
	slices.SortFunc(answers, time.Time.Compare)
	for i := 1; i < len(answers); i++ {
		between := answers[i].Sub(answers[i-1])
		if gap = max(gap, between); between > 10*betweenRequests {
			t.Logf("no answer for %s from %s", between, answers[i-1].Format(time.StampMilli))
		}
	}
	t.Logf("MEASURED through %s: the longest gap is %s; %d answers, %d failures %v", event, gap, len(answers), len(failures), causes)
	if len(failures) > 0 {
		t.Logf("requests failed from %s to %s", failures[0].Format(time.StampMilli), failures[len(failures)-1].Format(time.StampMilli))
	}
	return gap
}
