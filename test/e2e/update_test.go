//go:build e2e && long

package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
)

// TestLongUpgrade upgrades Kubernetes and reboots all five nodes, under traffic.
func TestLongUpgrade(t *testing.T) {
	startCluster(t, "m1 m2 m3 w1 w2", "--kubernetes", oldKubernetes).runParts(t,
		updatePart{"refusals and a test run touch nothing", checkUpgradePlan},
		updatePart{"a forced upgrade fails no request", checkForcedUpgrade},
	)
}

func versionPillar(version string) string { return "kubernetes: {version: " + version + "}" }

func checkUpgradePlan(t *testing.T, c cluster) {
	c.awaitDNSPods(t)
	before := c.processes(t, c.nodes...)
	for _, version := range []string{"1.35.0", "1.32.0"} {
		c.setPillar(t, versionPillar(version))
		wantText(t, c.orch(t, 2, "run", "update").text, version, oldKubernetes, "minor")
	}
	c.setPillar(t, versionPillar(newKubernetes))
	wantText(t, c.orch(t, 2, "run", "kubernetes").text, "orch run update")

	c.Sh(t, "w1", "touch /run/reboot-required")
	reasons := []string{"forced", "/run/reboot-required", "kubelet " + oldKubernetes + " -> " + newKubernetes}
	tested := c.Must(t, "admin", "hkmaster", "orch", "run", "update", "--test", "--pillar", `{"update": {"force": true}}`)
	wantText(t, tested, append(reasons, c.nodes...)...)
	c.Sh(t, "w1", "rm /run/reboot-required")

	wantSame(t, "the daemons", before, c.processes(t, c.nodes...))
	c.wantVersion(t, oldKubernetes)
	c.setPillar(t, "")
	c.wantInService(t)
}

func checkForcedUpgrade(t *testing.T, c cluster) {
	c.setPillar(t, versionPillar(newKubernetes))
	boots, traffic := c.countBoots(t), c.startTraffic(t)
	c.update(t, 0, `"force": true`)
	c.wantInService(t)
	c.wantOneByOne(t, traffic.judge(t).Cordons)
	boots.wantOnce(t, c.nodes...)
	c.wantVersion(t, newKubernetes)
	c.wantAPIServersFirst(t)
	c.wantConverged(t)
}

// wantAPIServersFirst wants every API server to have run the new version before
// any other daemon's program was replaced, as the skew rules demand.
func (c cluster) wantAPIServersFirst(t *testing.T) {
	t.Helper()
	times := func(hosts []string, script string) (all []float64) {
		for host, text := range c.onEach(t, hosts, script) {
			seconds, err := strconv.ParseFloat(text, 64)
			if err != nil {
				t.Fatalf("%s on %s: %v", script, host, err)
			}
			all = append(all, seconds)
		}
		return all
	}
	started := times(masters, fmt.Sprintf(`journalctl -u kube-apiserver -o short-unix | grep -m1 'Version: v%s' | cut -d' ' -f1`, newKubernetes))
	replaced := times(c.nodes, `find /usr/local/bin -maxdepth 1 -name 'kube*' ! -name kube-apiserver ! -name kubectl -printf '%C@\n' | sort -n | head -1`)
	if early := slices.Max(started) - slices.Min(replaced); early > 0 {
		t.Errorf("a program was upgraded %.1f s before the last API server", early)
	}
}
