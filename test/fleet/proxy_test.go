package fleet

import (
	"testing"

	"github.com/hakube/hakube/test/hktest"
)

func TestProxyRefusals(t *testing.T) {
	m := start(t)
	for address, reason := range map[string]string{
		"0.0.0.0:7000":      "to other machines: use 127.0.0.1:7000",
		"[::]:7000":         "to other machines",
		"[::1]:7000":        "not in the API's certificates",
		"127.0.0.2:7000":    "not in the API's certificates",
		":7000":             "not an address with a port",
		"localhost":         "not an address with a port",
		"localhost:70000":   "not an address with a port",
		"example.test:7000": "not an address with a port",
	} {
		m.Run("proxy", "--listen", address).Exits(2, address, reason)
	}
	m.Run("proxy", "--listen", m.Address).Exits(1, "address already in use", "--listen")
	m.Run("proxy", "--listen", "localhost:0").Exits(1, "no cluster")
	hktest.NewMaster(t).Run("proxy", "--listen", "127.0.0.1:0").Exits(1, "no master answers")
}
