package proxy

import (
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

func TestExclusions(t *testing.T) {
	if got := Exclusions(&state.Env{}); got != "localhost,127.0.0.1" {
		t.Errorf("with nothing known: %s", got)
	}
	env := &state.Env{Grains: value.DictOf("master", "admin.test"), Cluster: &hakubev1.ClusterMap{
		Settings: &hakubev1.ClusterSettings{PodCidr: "10.244.0.0/16", ServiceCidr: "10.96.0.0/16", DnsDomain: "k8s", InfraDomain: "infra"},
		Nodes:    []*hakubev1.ClusterNode{{Id: "w1", Address: "192.0.2.1"}},
	}}
	for text, more := range map[string]string{
		"{proxy: null, network: {node_cidr: null}}":   "",
		"{proxy: {no_proxy: ' a, .b  c,'}}":           ",a,.b,c",
		"{proxy: {no_proxy: [a, null, 'b, c']}}":      ",a,b,c",
		"{proxy: {}, network: {node_cidr: fd00::/8}}": ",fd00::/8",
	} {
		pillar, err := sls.ParseYAML("pillar", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		env.Pillar = pillar.(*value.Dict)
		if got := Exclusions(env); got != "localhost,127.0.0.1,10.244.0.0/16,10.96.0.0/16,.svc,.k8s,.infra,admin.test"+more {
			t.Errorf("%s: %s", text, got)
		}
	}
}

func TestEnvironment(t *testing.T) {
	const want = "http_proxy=http://p.test https_proxy=http://p.test no_proxy=localhost,127.0.0.1,a,b"
	env := &state.Env{Pillar: value.DictOf("proxy", value.DictOf("url", "http://p.test", "no_proxy", "a, b"))}
	if got := strings.Join(Environment(env), " "); got != want {
		t.Errorf("got %s", got)
	}
	if got := Environment(&state.Env{Pillar: value.DictOf("proxy", value.DictOf("url", nil))}); got != nil {
		t.Errorf("with no proxy: %v", got)
	}
}
