//go:build e2e && long

package e2e

import (
	"strings"
	"testing"
	"time"
)

const (
	statsPassword = "it's #1 $HOME"
	apartPillar   = "api: {lb: {address: " + virtualAddress + `, unicast: true, stats: {enabled: true, password: "` + statsPassword + `"}}}` + "\n"
	// usersHAProxy passes the API's port to m1.
	usersHAProxy = "defaults\n  mode tcp\n  timeout connect 1s\n  timeout client 1m\n  timeout server 1m\nlisten api\n  bind :8443\n  server m1 10.77.0.11:6443\n"
)

// TestLongBalancersApart has them on machines of their own, of which one comes without the packages.
func TestLongBalancersApart(t *testing.T) {
	b := &balanced{startCluster(t, "m1 w1", "--masters", "1", "--workers", "1", "--lbs", "2"), []string{"lb1", "lb2"}}
	b.Sh(t, "lb2", "dpkg --purge haproxy keepalived")
	b.WriteFile(t, "lb1", "/etc/haproxy/haproxy.cfg", usersHAProxy)
	b.setPillar(t, apartPillar)
	b.runAll(t,
		balancerPart{"the address", b.checkAddress},
		balancerPart{"the machines", b.checkMachinesApart},
		balancerPart{"a crash", b.checkCrash},
		balancerPart{"a failed haproxy", b.checkFailedHAProxy},
		balancerPart{"a rolling update", func(t *testing.T) { b.checkUpdate(t, "G@roles:lb") }},
		balancerPart{"the last that serves stays", b.checkLastStays},
		balancerPart{"a promotion is tried again, and reloads them", b.checkPromotion},
		balancerPart{"one joins and two leave", b.checkJoinAndRemoval},
		balancerPart{"a lone one", b.checkLone},
		balancerPart{"the user's own", b.checkExisting},
	)
}

func (b *balanced) address(t *testing.T, host string) string {
	return strings.Fields(b.Must(t, host, "hostname", "-I"))[0]
}

func (b *balanced) checkMachinesApart(t *testing.T) {
	wantSame(t, "the programs on lb1", "", b.Sh(t, "lb1", "find /usr/local/bin /etc/hk -name 'kube*' -o -name 'etcd*' -o -name '*.crt'"))
	wantSame(t, "the user's file", strings.TrimSpace(usersHAProxy), b.Must(t, "lb1", "cat", "/etc/haproxy/haproxy.cfg"))
	wantSame(t, "the packages' own units", "inactive\ninactive", b.Sh(t, "lb2", "systemctl is-active haproxy keepalived || true"))
	page := "http://" + b.address(t, "lb1") + ":8404/"
	wantSame(t, "the statistics with no password", "401", b.Must(t, "admin", "curl", "-s", "-o", "/dev/null", "-w", "%{http_code}", page))
	wantText(t, b.Must(t, "admin", "curl", "-sSf", "-u", "admin:"+statsPassword, page+";csv"), "api,m1,")
	if strings.Contains(b.Sh(t, "admin", "for run in $(hkmaster orch list | awk 'NR>1 {print $1}'); do hkmaster orch show $run --out json; done"), "#1 $HOME") {
		t.Error("the statistics' password is in a run's record")
	}

	// A file that its program refuses replaces nothing.
	const files = "cat /etc/hk/lb/haproxy.cfg /etc/hk/lb/keepalived.conf"
	before := b.Sh(t, "lb1", files)
	defer b.Exec("admin", "rm", "-r", "/srv/hakube/states/lb")
	b.WriteFile(t, "admin", "/srv/hakube/states/lb/haproxy.cfg.jinja", "nonsense\n")
	b.WriteFile(t, "admin", "/srv/hakube/states/lb/keepalived.conf.jinja", "nonsense\n")
	wantSame(t, "the exit status with broken files", 1, b.hk("run", "lb1", "state.apply", "lb").Status)
	wantSame(t, "the files", before, b.Sh(t, "lb1", files))
}

func (b *balanced) checkLastStays(t *testing.T) {
	holder := b.awaitHolder(t, "")
	other := map[string]string{"lb1": "lb2", "lb2": "lb1"}[holder]
	b.Must(t, other, "systemctl", "stop", "hk-keepalived")
	wantText(t, b.update(t, 1, `"force": true, "timeout": "3s", "target": "`+holder+`"`).text, "cannot be spared", "hk-keepalived is not running")
	wantText(t, b.hk("status", "--drift").Stdout, other+" has drifted: hk-keepalived")
	b.converge(t)

	b.Must(t, "admin", "hkmaster", "node", "maintenance", holder, "on")
	wantSame(t, "the holders in its maintenance", []string{other}, b.holders(virtualAddress))
	b.Must(t, "admin", "hkmaster", "node", "maintenance", holder, "off")
	b.awaitHealth(t)
}

func (b *balanced) checkPromotion(t *testing.T) {
	const obstacle = "/etc/systemd/system/kube-scheduler.service"
	b.Sh(t, "admin", "hkmaster kubeconfig >"+adminKubeconfig+"; systemd-run --unit watcher sh -c '"+
		strings.Replace(adminKubectl, "10s", "0", 1)+"get --raw /api/v1/namespaces?watch=1 >/run/watched'")
	b.Must(t, "w1", "mkdir", obstacle)
	b.Must(t, "admin", "hkmaster", "role", "add", "w1", "kube-master")
	b.awaitRuns(t, "join", "failed")
	for _, host := range b.balancers {
		wantText(t, b.Must(t, host, "cat", "/etc/hk/lb/haproxy.cfg"), "server w1 ")
	}
	b.Kubectl(t, "create", "namespace", "after-the-reload")
	b.Await(t, "a watch from before the reload to go on", 20*time.Second, func() error { return b.Exec("admin", "grep", "after-the-reload", "/run/watched").Err() })

	b.Must(t, "w1", "rmdir", obstacle)
	b.Sh(t, "admin", "systemctl stop watcher; systemctl restart hkmaster") // which forgets the pause before the next try
	b.awaitMinions(t)
	b.awaitRuns(t, "join", "failed", "succeeded")
	b.awaitHealth(t)
}

func (b *balanced) checkJoinAndRemoval(t *testing.T) {
	holder, joins := b.awaitHolder(t, ""), b.runsNamed(t, "join")
	b.MustRun(t, "add", "lb0", "--roles", "lb")
	b.balancers = append(b.balancers, "lb0")
	b.awaitRuns(t, "join", append(joins, "succeeded")...)
	wantSame(t, "the holders after a join", []string{holder}, b.holders(virtualAddress))
	wantText(t, b.Must(t, "lb1", "cat", "/etc/hk/lb/keepalived.conf"), b.address(t, "lb0"))

	if gap := b.longestGap(t, "the removal of two balancers", func() {
		b.Must(t, "admin", "hkmaster", "node", "remove", "--wait", "lb1")
		b.Must(t, "admin", "hkmaster", "node", "remove", "--wait", "lb2")
	}); gap >= time.Second {
		t.Errorf("the API gave no answer for %s", gap)
	}
	b.wantNoBalancer(t, "lb1")
	b.wantNoBalancer(t, "lb2")
	wantSame(t, "the holders", []string{"lb0"}, b.holders(virtualAddress))
}

func (b *balanced) checkLone(t *testing.T) {
	b.setPillar(t, "")
	wantText(t, b.converge(t).text, "lb0 is the only balancer")
	wantSame(t, "the holders", []string{}, b.holders(virtualAddress))
	b.wantKubectl(t, "https://"+b.address(t, "lb0")+":8443")
	b.wantConverged(t)
	wantText(t, b.Must(t, "admin", "hkmaster", "node", "remove", "--wait", "lb0")+b.Must(t, "admin", "hkmaster", "status"), ":6443")
}

// checkExisting has lb1, which the cluster has forgotten, run the user's haproxy.
func (b *balanced) checkExisting(t *testing.T) {
	address := b.address(t, "lb1")
	b.setPillar(t, "api: {lb: {address: "+address+"}}")
	wantText(t, b.orch(t, 1, "run", "kubernetes").text, "nothing takes a connection there", "have your balancer pass TCP")
	b.Must(t, "lb1", "systemctl", "start", "haproxy")
	b.wantConverged(t)
	b.wantKubectl(t, "https://"+address+":8443")
}
