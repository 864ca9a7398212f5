package fleet

import (
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/inventory/inventorytest"
	"github.com/hakube/hakube/test/hktest"
)

func TestInventoryCases(t *testing.T) {
	t.Parallel()
	for _, c := range inventorytest.Load(t, "../../pkg/inventory/testdata") {
		t.Run(c.Name, func(t *testing.T) {
			dir := t.TempDir()
			result := hktest.Start(t, []string{"HK_DATA_DIR=" + dir}, "hkmaster", "inventory", "import", c.Unpack(t, dir, ""), "--dry-run", "--out", "json").Wait()
			if result.Status == 0 {
				c.CheckResult(t, result.Stdout)
			} else {
				c.CheckError(t, strings.ReplaceAll(result.Exits(2).Stderr, dir+"/", "")) // the folder is named for the case
			}
		})
	}
}

const hostsINI = `[kube_control_plane]
bound
general
[kube_node]
accepted ip=10.0.0.3 ansible_password=hunter2
early
[all:vars]
kube_version=v1.33.1
kube_pods_subnet=10.233.64.0/18
`

// listedHosts gives "ID:ROLE,ROLE" for each.
func listedHosts(m *hktest.Master) string {
	var all []string
	for _, host := range hktest.JSON[[]listedMinion](m.Must("inventory", "show", "--out", "json")) {
		all = append(all, host.ID+":"+strings.Join(host.Roles, ","))
	}
	return strings.Join(all, " ")
}

func TestAListedHostGetsItsRolesOnlyFromAnOperator(t *testing.T) {
	m := start(t, "early")
	m.Write("hosts.ini", hostsINI)
	m.Must("inventory", "import", m.Path("hosts.ini")).Exits(0, "already enrolled", "hkmaster role add L@early kube-minion")
	m.Stop()
	m.Serve()

	m.NewMinion("accepted", "").Serve()
	bound := m.NewMinion("bound", "").Serve("--token", m.Token("--id", "bound", "--roles", "own"))
	m.Enrol("general")
	bound.Connected()
	awaitOutput(t, m, "inventory show", "hkmaster minion accept accepted")
	m.Must("minion", "accept", "accepted")
	m.Must("minion", "accept", "general")
	for id, roles := range map[string]string{"bound": "kube-master,own", "accepted": "kube-minion", "general": "", "early": ""} {
		equal(t, "the roles of "+id, strings.Join(showMinion(m, id).Roles, ","), roles)
	}
	m.Must("inventory", "show").Exits(0, "but lacks kube-master", "hkmaster role add L@general kube-master")
	m.Must("role", "add", "L@early", "kube-minion")

	m.Write("hosts.ini", "[masters]\nbound")
	m.Must("inventory", "import", m.Path("hosts.ini")).Exits(0, "no longer listed: accepted, early, general", "no longer sets kubernetes:version")
	m.Stop()
	m.Serve()
	equal(t, "the listed hosts", listedHosts(m), "bound:kube-master")
	equal(t, "the roles of a host that is no longer listed", showMinion(m, "early").Roles, []string{"kube-minion"})
}

func TestImportGivesItsPillarToAll(t *testing.T) {
	t.Parallel()
	m := hktest.NewMaster(t)
	m.Write("hosts.ini", hostsINI)
	m.Run("inventory", "import", m.Path("hosts.ini")).Exits(1, "no master answers")
	m.Process = m.Start("serve", "--listen", m.Address, "--nats-listen", m.BusAddress)
	m.AwaitLog("msg=serving")
	m.Enrol("a")
	result := m.Must("inventory", "import", m.Path("hosts.ini")).Exits(0, "hosts.ini:5: ansible_password", "NetworkPolicy", m.Path("data/pillar/inventory.sls"))
	if strings.Contains(result.Text(), "hunter2") {
		t.Error("an ignored value is shown")
	}
	equal(t, "the pillar", returns(m, "a", "pillar.get", "kubernetes:version")["a"], any("1.33.1"))
}

func TestImportBesideAUsersPillar(t *testing.T) {
	m := start(t)
	const top = "base:\n  '*':\n    - lab\n"
	m.Write("pillar/top.sls", top)
	m.Write("pillar/lab.sls", "kubernetes:\n  version: 1.34.3\n")
	for refusal, text := range map[string]string{
		"hosts.ini:8: kubernetes:version": strings.Replace(hostsINI, "v1.33.1", "1.33", 1),
		"the minion id":                   strings.Replace(hostsINI, "early", "_early", 1),
	} {
		m.Write("hosts.ini", text)
		m.Run("inventory", "import", m.Path("hosts.ini")).Exits(2, refusal)
		equal(t, "what is left", m.Read("pillar/top.sls")+m.Read("pillar/inventory.sls")+listedHosts(m), top)
	}
	m.Write("hosts.ini", hostsINI)
	m.Must("inventory", "import", m.Path("hosts.ini")).Exits(0, "lab.sls:2 overrides the inventory's kubernetes:version")
	equal(t, "top.sls", m.Read("pillar/top.sls"), "base:\n  '*':\n    - inventory\n    - lab\n")

	m.Write("pillar/inventory.sls", m.Read("pillar/inventory.sls")+"mine: 1\n")
	m.Run("inventory", "import", m.Path("hosts.ini")).Exits(2, "--force")
	m.Must("inventory", "import", m.Path("hosts.ini"), "--pillar-root", m.Path("other")).Exits(0, "the master does not read", m.Path("other/top.sls"))
	m.Must("inventory", "import", m.Path("hosts.ini"), "--force").Exits(0, "Wrote")
}
