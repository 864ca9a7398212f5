//go:build terraform

package terraform

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/test/hktest"
)

// module is a copy of one, whose providers can come only from the mirror in HK_PROVIDERS.
type module struct {
	*testing.T
	dir string
}

func copyModule(t *testing.T, name string) module {
	m := module{t, t.TempDir()}
	mirror := os.Getenv("HK_PROVIDERS")
	if !filepath.IsAbs(mirror) {
		t.Fatal(`HK_PROVIDERS must be the absolute path of a mirror of providers: run "make terraform"`)
	}
	hktest.Check(t, os.CopyFS(m.dir, os.DirFS("../../deploy/terraform/"+name)))
	config := fmt.Appendf(nil, "provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror)
	hktest.Check(t, os.WriteFile(filepath.Join(m.dir, "tofurc"), config, 0o600))
	m.tofu("fmt", "-check", "-diff", "-recursive")
	return m
}

func (m module) tofu(args ...string) []byte {
	m.Helper()
	cmd := exec.CommandContext(m.Context(), "tofu", args...)
	cmd.Dir, cmd.Env = m.dir, append(os.Environ(), "TF_CLI_CONFIG_FILE="+filepath.Join(m.dir, "tofurc"), "TF_CLI_ARGS=-no-color")
	output, err := cmd.CombinedOutput()
	if err != nil {
		m.Fatalf("tofu %v: %v\n%s", args, err, output)
	}
	return output
}

// state is what "tofu show -json" has under "values".
type state struct {
	Outputs map[string]struct{ Value any } `json:"outputs"`
	Root    struct {
		Resources []map[string]any `json:"resources"`
	} `json:"root_module"`
}

// check runs the module's own tests, and gives the state that the run "every_kind" leaves.
func (m module) check() state {
	m.tofu("init")
	m.tofu("validate")
	m.Logf("%s", m.tofu("test"))
	for line := range bytes.Lines(m.tofu("test", "-filter=tests/cluster.tftest.hcl", "-json", "-verbose")) {
		var message struct {
			Run   string                  `json:"@testrun"`
			State *struct{ Values state } `json:"test_state"`
		}
		if hktest.Check(m, json.Unmarshal(line, &message)); message.Run == "every_kind" && message.State != nil {
			return message.State.Values
		}
	}
	m.Fatal("tofu printed no state")
	return state{}
}

func (m module) shown(s state) (path string) {
	text, err := json.Marshal(map[string]any{"format_version": "1.0", "values": s})
	hktest.Check(m, err)
	path = filepath.Join(m.dir, "shown.json")
	hktest.Check(m, os.WriteFile(path, text, 0o600))
	return path
}

func TestOpenStack(t *testing.T) {
	m := copyModule(t, "openstack")
	s := m.check()
	// A mock gives all ports one id and one address. Here each machine gets its own.
	machines := 0
	for _, r := range s.Root.Resources {
		if values := r["values"].(map[string]any); r["name"] == "machine" && r["type"] == "openstack_compute_instance_v2" {
			nic := values["network"].([]any)[0].(map[string]any)
			machines++
			nic["port"], nic["fixed_ip_v4"] = fmt.Sprint(nic["port"], r["index"]), fmt.Sprint("10.0.0.", machines)
		} else if r["name"] == "machine" && r["type"] == "openstack_networking_floatingip_v2" {
			values["port_id"] = fmt.Sprint(values["port_id"], r["index"])
		}
	}
	wantMachines(t, m.shown(s), openStackMachines)
}

func TestVSphere(t *testing.T) {
	m := copyModule(t, "vsphere")
	if found, _ := filepath.Glob(os.Getenv("HK_PROVIDERS") + "/*/vmware/vsphere"); len(found) == 0 {
		t.Skip("NOT VALIDATED, only parsed: HK_PROVIDERS lacks vmware/vsphere; docs/terraform.md says how to add it")
	}
	s := m.check()
	wantMachines(t, m.shown(s), vSphereMachines)

	source := pillar.Source{Tree: fstest.MapFS{
		"top.sls":      {Data: []byte("base: {'*': [machines]}")},
		"machines.sls": {Data: []byte(s.Outputs["pillar"].Value.(string))},
	}}
	for id, want := range map[string]string{"w1": "/dev/disk/by-id/wwn-0x6000c29a000011112222333344445555", "e1": "None"} {
		rendered, err := source.Render(id, value.DictOf("id", id))
		hktest.Check(t, err)
		if got, _ := value.Lookup(rendered, "machine:container_disk:device", ":"); value.Str(got) != want {
			t.Errorf("the pillar gives %s the disk %v, want %s", id, got, want)
		}
	}
}
