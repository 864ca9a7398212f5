package fleet

import (
	"strings"
	"testing"
)

func TestDexConnectorsReachNoMinion(t *testing.T) {
	m := start(t, "a")
	m.Write("pillar/top.sls", "base: {'*': [login]}")
	m.Write("pillar/login.sls", "dex: {admin_group: kept, ldap: [bind_dn: marker], oidc: [client_id: marker], users: [email: marker]}")
	if text := m.Run("run", "a", "pillar.items").Exits(0, "kept").Text(); strings.Contains(text, "marker") {
		t.Error(text)
	}
}
