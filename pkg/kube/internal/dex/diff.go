package dex

import (
	"bytes"

	"github.com/aymanbagabas/go-udiff"
	yaml "go.yaml.in/yaml/v2"

	"github.com/hakube/hakube/pkg/pillar"
)

// Diff shows how the release's configuration differs from that in the live
// Secret, with no secret of either. It gives "" if they are the same.
func (r Release) Diff(live map[string][]byte) string {
	if bytes.Equal(live[ConfigKey], r.Files[ConfigKey]) && bytes.Equal(live[proxyKey], r.Files[proxyKey]) {
		return ""
	}
	if diff := udiff.Unified("live", "wanted", outline(live[ConfigKey]), outline(r.Files[ConfigKey])); diff != "" {
		return diff
	}
	return "withheld, since it differs only in what may be secret"
}

// outline keeps only the keys that config has, since any other may hold a secret.
func outline(text []byte) string {
	var c config
	if len(text) == 0 || yaml.Unmarshal(text, &c) != nil {
		return ""
	}
	for i := range c.Connectors {
		mask(&c.Connectors[i].Config.LDAP.BindPassword)
		mask(&c.Connectors[i].Config.OIDC.ClientSecret)
	}
	for i := range c.Clients {
		mask(&c.Clients[i].Secret)
	}
	for i := range c.Users {
		mask(&c.Users[i].Hash)
	}
	masked, _ := yaml.Marshal(c) // a config always encodes
	return string(masked)
}

func mask[T ~string](secret *T) {
	if *secret != "" {
		*secret = pillar.Mask
	}
}
