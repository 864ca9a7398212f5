package settings

import (
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// Dex is the heading "dex".
type Dex struct {
	Enabled    bool          `arg:"enabled"`
	NodePort   uint16        `arg:"node_port,required"`
	Issuer     URL           `arg:"issuer"`
	AdminGroup string        `arg:"admin_group"`
	LDAP       []*value.Dict `arg:"ldap"`
	OIDC       []*value.Dict `arg:"oidc"`
	Users      []*value.Dict `arg:"users"`
	Clients    []*value.Dict `arg:"clients"`
}

func (s Settings) checkDex(*value.Dict) schema.Problems { return nil }
