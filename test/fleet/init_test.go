package fleet

import (
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hakube/hakube/test/hktest"
)

// standInSSH answers for m1 to m3, and for a machine behind the floating address 203.0.113.4. It connects to nothing.
const standInSSH = `#!/bin/sh
cat >/dev/null
while [ "$1" != -- ]; do shift; done
case $2 in
m[123]) name=$2 address=10.0.0.${2#m} ;;
203.0.113.4) name=edge address=10.0.0.4 ;;
slow) exec tail -f /dev/null ;;
*) echo "ssh: connect to host $2 port 22: No route to host" >&2; exit 255 ;;
esac
echo "hakube: started"
echo "name $name"
echo "held 2: eth0 inet $address/24 scope global eth0"
echo "route 203.0.113.1 via 10.0.0.254 dev eth0 src $address"
`

func wizardSite(t *testing.T) *hktest.Master {
	t.Parallel()
	m := hktest.NewMaster(t)
	m.Write("bin/ssh", standInSSH)
	hktest.Check(t, os.Chmod(m.Path("bin/ssh"), 0o755))
	return m
}

func wantNothingWritten(t *testing.T, m *hktest.Master) {
	t.Helper()
	equal(t, "the files", m.Read("inventory.yaml")+m.Read("pillar/inventory.sls")+m.Read("pillar/top.sls"), "")
	if m.Process != nil {
		equal(t, "the listed hosts", listedHosts(m), "")
	}
}

func (term *terminal) answerHosts(masters, workers string) *terminal {
	term.t.Helper()
	return term.answer("Masters", masters).answer("Workers", workers).answer("etcd members", "").answer("ssh user", "").answer("ssh jump host", "")
}

func TestTheWizardFromStartToEnd(t *testing.T) {
	m := wizardSite(t)
	m.Serve()
	term := atTerminal(t, m, "init")
	term.answer("Masters", "").sees("name at least one host")
	term.press("m1 m2 M1" + enter).sees("m1 is named twice")
	term.press(clearLine + "m[1:2], 203.0.113.4" + enter)
	term.answer("Workers", "w_1").sees("w_1 is no address").press(clearLine + "w1" + enter)
	term.answer("etcd members", "m1 m2").sees("must be odd").press(clearLine + enter)
	term.answer("ssh user", "deploy").answer("ssh jump host", "")

	term.answer("How do outside clients reach the API?", "")
	term.answer("Address", "10.0.0.300").sees("must be an IP address").press(clearLine + "10.0.0.100" + enter)
	term.answer("Hosts that share it", clearLine+"m1 m2").answer("Port", "6443").answer("DNS name", "k8s.example.com")
	term.sees("host name edge, with 10.0.0.4", "w1 unreachable", "cannot be built", "keeps port 6443 for haproxy")
	term.answer("What is to change?", down+down).answer("How do outside clients", "")
	term.answer("Address", "").answer("Hosts that share it", "").answer("Port", clearLine).answer("DNS name", "")

	term.sees("┃ Go ahead?", "etcd members: edge, m1, m2", "Masters that take workloads: none", "https://k8s.example.com:8443", "certificate: 203.0.113.4").press("n")
	term.answer("What is to change?", "").answer("Which host?", down+down+down)
	term.answer("Id", clearLine+"m1").sees("id of another host").press(clearLine + "w1" + enter)
	term.answer("Address", "10.0.0.9").answer("Public addresses", "").answer("ssh host", ":2222").answer("ssh user", "")
	term.sees("┃ Go ahead?", "w1 kube-minion 10.0.0.9")
	wantNothingWritten(t, m)
	term.press("y").exits(0, "The master now lists these hosts", "hkmaster minion deploy")

	equal(t, "the listed hosts", listedHosts(m), "edge:kube-master m1:kube-master,lb m2:kube-master,lb w1:kube-minion")
	hktest.Check(t, hktest.Contains(m.Read("inventory.yaml"), "# roles", "ssh:\n  user: deploy\n", "host: 203.0.113.4", "address: 10.0.0.2", "port: 2222", "balance: virtual-address"))
	hktest.Check(t, hktest.Contains(m.Read("pillar/inventory.sls"), `address: "10.0.0.100"`, `- "203.0.113.4"`))
	if again := m.Must("inventory", "import", m.Path("inventory.yaml")); strings.Contains(again.Stdout, "Wrote") {
		t.Errorf("importing what the wizard wrote changes files:\n%s", again.Text())
	}
}

func TestLeavingTheWizardWritesNothing(t *testing.T) {
	m := wizardSite(t)
	for _, leave := range []func(*terminal){
		func(term *terminal) { term.answer("Masters", "m1").sees("┃ Workers").press(ctrlC) },
		func(term *terminal) { term.answerHosts("slow", "").sees("Looking at the hosts").press(ctrlC) },
		func(term *terminal) {
			term.answerHosts("m1", "").sees("┃ Go ahead?", "no dedicated workers").press(ctrlC)
		},
		func(term *terminal) {
			term.answerHosts("m1", "").answer("Go ahead?", "").answer("What is to change?", down+down+down)
		},
	} {
		term := atTerminal(t, m, "init")
		leave(term)
		term.exits(2, "nothing was written")
		wantNothingWritten(t, m)
		if modes := must(unix.IoctlGetTermios(int(term.pty.Fd()), unix.TCGETS)); modes.Lflag&unix.ECHO == 0 {
			t.Error("the terminal is left without echo")
		}
	}
}

const twoMasters = `# my notes
hakube_inventory: 1
hosts:
  - {id: m1, roles: [kube-master], address: 10.0.0.11, ssh: {user: one, key_file: ~/a}}
  - {id: m2, roles: [kube-master], address: 10.0.0.12}
`

func TestTheWizardEditsAFileWithNoMaster(t *testing.T) {
	m := wizardSite(t)
	m.Write("mine.yaml", twoMasters)
	term := atTerminal(t, m, "init", "mine.yaml").sees("m2 kube-master 10.0.0.12", "warning: two masters", "┃ Go ahead?").press("n")
	term.answer("What is to change?", down).answerHosts(" m3", "m3")
	term.sees("┃ Go ahead?", "etcd members: m1, m2, m3", "take workloads: m3")
	equal(t, "the file", m.Read("mine.yaml"), twoMasters)
	term.press("y").exits(0, "No master answers", "hkmaster inventory import mine.yaml")

	equal(t, "the copy", m.Read("mine.yaml.bak"), twoMasters)
	hktest.Check(t, hktest.Contains(m.Read("mine.yaml"), "address: 10.0.0.11\n    ssh:\n      user: one\n      key_file: \"~/a\"", "[kube-master, kube-minion]\n    address: 10.0.0.3"))
	hktest.Check(t, hktest.Contains(m.Read("pillar/top.sls"), "- inventory"))
}

func TestTheWizardAsksNothingIfItCouldNotWrite(t *testing.T) {
	m := wizardSite(t)
	atTerminal(t, m, "init", "absent/inventory.yaml").exits(2, "cannot write in the folder absent")
	m.Write("pillar/inventory.sls", "mine: 1")
	atTerminal(t, m, "init").exits(2, "--force")
}

func TestTheWizardAsksTheMasterOfAnEnrolledHost(t *testing.T) {
	m := wizardSite(t)
	m.Serve()
	m.Enrol("known")
	term := atTerminal(t, m, "init").answerHosts("known", "").sees("already enrolled", "┃ Go ahead?").printed("known  host name")
	term.press("y").exits(0, "hkmaster role add L@known kube-master")
	equal(t, "its roles", showMinion(m, "known").Roles, []string{})
}

func TestOtherCommandsLeaveTheTerminalAlone(t *testing.T) {
	term := atTerminal(t, wizardSite(t), "inventory", "--help")
	if term.exits(0, "import"); strings.Contains(term.raw.String(), "\x1b") {
		t.Errorf("it wrote %q", term.raw.String())
	}
}

func TestInitUnattended(t *testing.T) {
	m := start(t)
	m.Run("init").Exits(2, "--unattended")
	unattended := func(text string, more ...string) hktest.Result {
		m.Write("answers.yaml", text)
		return m.Run(append([]string{"init", "--unattended", m.Path("answers.yaml")}, more...)...)
	}
	for refusal, text := range map[string]string{
		"no host has the role kube-master": strings.ReplaceAll(twoMasters, "kube-master", "kube-minion"),
		"must be odd":                      strings.ReplaceAll(twoMasters, "kube-master", "kube-master, etcd"),
		"two hosts have the id m1":         strings.ReplaceAll(twoMasters, "m2", "M1"),
		"both have the address":            strings.ReplaceAll(twoMasters, ".12", ".11"),
		"need a virtual address":           strings.ReplaceAll(twoMasters, "kube-master", "kube-master, lb"),
		"keeps port 6443":                  strings.Replace(twoMasters, "kube-master", "kube-master, lb", 1) + "api: {balance: haproxy-host, port: 6443}",
		"which is the virtual one":         twoMasters + "  - {id: b, roles: [lb]}\napi: {balance: virtual-address, address: 10.0.0.11}",
		"hkmaster inventory import":        "[masters]\nm1",
	} {
		unattended(text, m.Path("inventory.yaml")).Exits(2, refusal)
		wantNothingWritten(t, m)
	}
	unattended(twoMasters).Exits(0, "warning: two masters", "no dedicated workers", "take workloads: m1, m2")
	equal(t, "the answers", m.Read("answers.yaml"), twoMasters)
	equal(t, "the listed hosts", listedHosts(m), "m1:kube-master m2:kube-master")

	more := twoMasters + "  - {id: w1, roles: [kube-minion]}"
	shown := hktest.JSON[struct{ Etcd, Written []string }](unattended(more, m.Path("inventory.yaml"), "--out", "json").Exits(0))
	equal(t, "etcd and the files", append(shown.Etcd, shown.Written...), []string{"m1", "m2", "w1", m.Path("inventory.yaml")})
	unattended(twoMasters, m.Path("inventory.yaml")).Exits(2, "--force")
}
