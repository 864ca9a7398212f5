package kube

import (
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func TestOnlyArtifactsThatTheClusterHasAreUncompared(t *testing.T) {
	withEtcd := func(version, digest string) *hakubev1.ClusterMap {
		return &hakubev1.ClusterMap{Artifacts: []*hakubev1.Artifact{{Name: "etcd", Version: version, Arch: "amd64", Digest: digest}}}
	}
	for name, c := range map[string]struct {
		previous, next *hakubev1.ClusterMap
		warns          bool
	}{
		"a first run":       {nil, withEtcd("3.6.17", ""), false},
		"a new version":     {withEtcd("3.6.16", "a"), withEtcd("3.6.17", ""), false},
		"a full store":      {withEtcd("3.6.17", "a"), withEtcd("3.6.17", "a"), false},
		"a restored master": {withEtcd("3.6.17", "a"), withEtcd("3.6.17", ""), true},
	} {
		if got := strings.Join(uncompared(c.previous, c.next), "\n"); strings.Contains(got, "fetch --arch amd64") != c.warns {
			t.Errorf("%s: %q", name, got)
		}
	}
}
