package states

import (
	"slices"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/value"
)

const (
	withDex        = "dex: {enabled: true}"
	authentication = "/etc/hk/authentication.yaml"
)

func TestAPIServersAreToldOfDex(t *testing.T) {
	for _, c := range []struct{ pillar, issuer, port, version string }{
		{"", "https://172.16.0.1:32000", "32000", "v1"},
		{ipv6, "https://[fd00:1::1]:32000", "32000", "v1"},
		{"{api: {server: {external_fqdn: k8s.test}}, dex: {node_port: '31000'}}", "https://k8s.test:31000", "31000", "v1"},
		{"{kubernetes: {version: 1.33.4}, dex: {issuer: 'https://Login.test/dex'}}", "https://Login.test/dex", "32000", "v1beta1"},
	} {
		site := planned(t, "m1 m2 w1", withDex, c.pillar)
		n := site.render("m2")
		for key, wanted := range map[string]string{
			"apiVersion": "apiserver.config.k8s.io/" + c.version, "anonymous": "None", "jwt:0:issuer:url": c.issuer,
			"jwt:0:issuer:discoveryURL": "https://dex.hakube-dex.svc:" + c.port + "/internal/openid-configuration",
		} {
			got, _ := value.Lookup(parse(n.files[authentication]), key, ":")
			want(t, key, value.Str(got), wanted)
		}
		want(t, "the flag", n.flag("kube-apiserver", "authentication-config"), "["+authentication+"]")
		n.holds("/etc/hosts", "\n"+site.Node("m2").GetAddress()+" dex.hakube-dex.svc")
		site.render("w1").holds("/etc/hosts", "!dex")
	}
}

func TestUsersFlagsWinOverDex(t *testing.T) {
	for flags, wanted := range map[string]string{
		"{authentication-config: /own}":       "[/own]",
		"{authentication-config: null}":       "[]",
		"{oidc-issuer-url: 'https://a.test'}": "[]",
		"{oidc-issuer-url: null}":             "[" + authentication + "]",
	} {
		n := planned(t, "m1", withDex, "kubernetes: {extra_args: {kube-apiserver: "+flags+"}}").render("m1")
		want(t, flags, n.flag("kube-apiserver", "authentication-config"), wanted)
	}
}

func TestWithoutDexItsFileGoesAfterTheRestart(t *testing.T) {
	n := planned(t, "m1").render("m1")
	n.holds(unit("kube-apiserver"), "!authentication-config")
	n.holds("/etc/hosts", "!dex")
	var order []string
	for _, s := range n.states {
		if slices.Contains([]string{"kube-apiserver", authentication}, s.ID) {
			order = append(order, s.Function)
		}
	}
	want(t, "the order", strings.Join(order, " "), "running absent")
}
