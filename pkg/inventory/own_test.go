package inventory

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/hakube/hakube/pkg/inventory/inventorytest"
	"github.com/hakube/hakube/pkg/value"
)

// FuzzOwn checks that whatever is read is written so that it reads the same.
func FuzzOwn(f *testing.F) {
	for _, c := range inventorytest.Load(f, "testdata") {
		if text := c.Files["inventory.yaml"]; isOwn(text) {
			f.Add(text)
		}
	}
	f.Add(`hakube_inventory: 1
hosts:
  - {id: "null", roles: lb, public: ["::1", "1e3"], ssh: {user: "0644", key_file: "~/my keys/é: #1", jump: "a@[::1]:22,b"}}
  - {id: "on", roles: etcd, ssh: {user: "0644", port: 22}}`)
	f.Fuzz(func(t *testing.T, text string) {
		own, err := parseOwn("typed", text)
		if err != nil {
			return
		}
		_, _ = own.Inventory("typed")
		again, err := parseOwn("written", own.Text())
		if err != nil {
			t.Fatalf("%v, in:\n%s", err, own.Text())
		}
		if diff := cmp.Diff(own, again, cmpopts.IgnoreTypes(value.Origin{})); diff != "" {
			t.Errorf("(-read +written):\n%s", diff)
		}
	})
}
