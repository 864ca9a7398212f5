package states

import (
	"encoding/json"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/hakube/hakube"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/state/statetest"
	"github.com/hakube/hakube/pkg/value"
)

func TestFlagsStayLiteral(t *testing.T) {
	hostile := []string{
		`a b" --c="d`, `it's`, `100%h %%`, `$HOME ${PATH} $$ $(id) ` + "`id`", `C:\new\x41\`, `\"`, `; /bin/false`, `{{ 7*7 }} {% raw %} {# c #}`,
		`a: [b, {c}] #d`, `*x`, `!!int 1`, `null`, `1.30`, `NO`, ``, " \tpadded ", "é\U0001F600\u2028\u0085\u007f.",
	}
	c := planned(t, "m1", "kubernetes: {extra_args: {kubelet: {}}}")
	flags, _ := value.Lookup(c.pillar, "kubernetes:extra_args:kubelet", ":")
	flags.(*value.Dict).Set("x", value.Strings(hostile))
	if got := c.render("m1").flag("kubelet", "x"); !slices.Equal(got, hostile) {
		t.Errorf("got  %q\nwant %q", got, hostile)
	}
}

func TestFlagForms(t *testing.T) {
	n := planned(t, "m1", `kubernetes:
  extra_args:
    kube-apiserver: {profiling: null, authorization-mode: RBAC, claim: [a=1, 2, true], none: [], v: 0, on-off: false, ratio: 0.5}
    etcd: {log-level: warn}
    kube-scheduler: {v: 2}
    kube-controller-manager: {v: 3}
    kube-proxy: {v: 4}
`).render("m1")
	for flag, wanted := range map[string]string{
		"kube-apiserver profiling": "[]", "kube-apiserver authorization-mode": "[RBAC]", "kube-apiserver claim": "[a=1 2 true]", "kube-apiserver none": "[]",
		"kube-apiserver v": "[0]", "kube-apiserver on-off": "[false]", "kube-apiserver ratio": "[0.5]",
		"etcd log-level": "[warn]", "kube-scheduler v": "[2]", "kube-controller-manager v": "[3]", "kube-proxy v": "[4]", "kubelet v": "[]",
	} {
		program, name, _ := strings.Cut(flag, " ")
		want(t, flag, n.flag(program, name), wanted)
	}
}

func TestProxy(t *testing.T) {
	const env = "/etc/hk/containerd/proxy.env"
	n := planned(t, "m1", `proxy: {url: 'http://me:a$b@proxy.test', no_proxy: ['a"b', .corp], ca: "LINE 1\nLINE 2\n"}`).render("m1")
	n.holds(env, `HTTPS_PROXY="http://me:a$b@proxy.test"`, "10.244.0.0/16,10.96.0.0/16", `,a\"b,.corp"`, "SSL_CERT_DIR=/etc/hk/containerd/trust:")
	n.holds("/etc/hk/containerd/trust/proxy.crt", "LINE 1\nLINE 2\n")
	for _, s := range n.states {
		if mode, _ := s.Args.Get("mode"); strings.Contains(n.files[s.Name], "me:a") && value.Str(mode) != "600" {
			t.Errorf("%s holds the password, with mode %v", s.Name, mode)
		}
	}
	statetest.Contains(t, strings.Join(planned(t, "m1").render("m1").names("file", "absent"), " "), env, "proxy.crt")
}

func TestKubeletAndAuditSettings(t *testing.T) {
	plain := planned(t, "m1").render("m1")
	plain.holds(unit("kube-apiserver"), "!audit")
	want(t, "swap is turned off", len(plain.names("swap", "disabled")), "1")

	n := planned(t, "m1", `kubernetes:
  audit_policy: {rules: [level: None]}
  kubelet: {maxPods: 50, failSwapOn: false, cgroupDriver: cgroupfs, authentication: {webhook: {cacheTTL: 1m}}}
`).render("m1")
	n.holds(unit("kube-apiserver"), "--audit-policy-file=/etc/hk/audit-policy.yaml")
	n.holds("/etc/hk/audit-policy.yaml", `"kind": "Policy"`, `"level": "None"`)
	n.holds("/etc/hk/kubelet.json", `"maxPods": 50`, `"cacheTTL": "1m"`, `"clientCAFile"`, `"resolvConf": "/etc/resolv.conf"`, `"10.96.0.10"`)
	n.holds("/etc/hk/containerd/config.toml", "SystemdCgroup = false")
	want(t, "JSON", json.Valid([]byte(n.files["/etc/hk/kubelet.json"])), "true")
	want(t, "swap is turned off", len(n.names("swap", "disabled")), "0")
}

func (c cluster) onMaster() *sls.Renderer {
	return &sls.Renderer{Tree: hakube.Tree(), ID: "_master", Pillar: c.pillar}
}

// shown is the cluster as the master shows it to a manifest: what these two functions show a minion.
func (c cluster) shown() *value.Dict {
	shown := must(registry.Call(c.t.Context(), c.env("m1"), "cluster.settings", nil, nil)).Value.(*value.Dict)
	shown.Set("nodes", must(registry.Call(c.t.Context(), c.env("m1"), "cluster.nodes", nil, nil)).Value)
	return shown
}

// coreDNS gives the objects by kind.
func (c cluster) coreDNS() *value.Dict {
	const name = "coredns/coredns.yaml.jinja"
	objects := value.NewDict()
	text := must(c.onMaster().Template(name, must(fs.ReadFile(hakube.Tree(), name)), value.DictOf("cluster", c.shown())))
	for document := range strings.SplitSeq(text, "\n---\n") {
		kind, _ := parse(document).Get("kind")
		objects.Set(kind, parse(document))
	}
	return objects
}

func TestDNS(t *testing.T) {
	for _, c := range []struct{ ids, pillar, forward, servers, replicas, address string }{
		{"e1 m1", "", "/etc/resolv.conf", "", "1", "10.96.0.10"},
		{"mr1 wr1", "", "", "", "2", "10.96.0.10"},
		{"m1 wr1", "network: {upstream_dns: 192.0.2.1}", "192.0.2.1", "nameserver 192.0.2.1", "2", "10.96.0.10"},
		{"m1", "network: {upstream_dns: [192.0.2.1, 'fd00::53']}", "192.0.2.1 fd00::53", "nameserver 192.0.2.1\nnameserver fd00::53", "1", "10.96.0.10"},
		{"m1", "network: {upstream_dns: ['fd00:53::']}", "fd00:53::", "nameserver fd00:53::", "1", "10.96.0.10"},
		{"m1", ipv6, "/etc/resolv.conf", "", "1", "fd00:20::a"},
	} {
		t.Run(c.ids+" "+c.pillar, func(t *testing.T) {
			site := planned(t, c.ids, c.pillar)
			objects := site.coreDNS()
			field := func(key string) string {
				v, _ := value.Lookup(objects, key, ":")
				return value.Str(v)
			}
			_, forward, _ := strings.Cut(field("ConfigMap:data:Corefile"), "    forward . ")
			forward, _, _ = strings.Cut(forward, "\n")
			want(t, "kinds", objects.Keys(), "[ServiceAccount ClusterRole ClusterRoleBinding ConfigMap Service PodDisruptionBudget Deployment]")
			want(t, "the budget's pods", field("PodDisruptionBudget:spec:selector"), field("Deployment:spec:selector"))
			want(t, "forward", forward, c.forward)
			want(t, "replicas", field("Deployment:spec:replicas"), c.replicas)
			want(t, "address", field("Service:spec:clusterIP"), c.address)
			want(t, "resolv.conf", site.render(c.ids[strings.LastIndex(c.ids, " ")+1:]).files["/etc/hk/resolv.conf"], c.servers)
		})
	}
}

// The schema accepts all of these, so the states and the orchestration must.
func TestNullsAndLoneScalars(t *testing.T) {
	plain := planned(t, "m1").render("m1")
	for _, pillar := range []string{
		"{proxy: null, artifacts: null, paths: null, api: {server: null}, default_batch: null}",
		"addons: null",
		"kubernetes: {extra_args: null, kubelet: null, labels: null, taints: null}",
		"{kubernetes: {extra_args: {etcd: null, kubelet: null}}, addons: {manifests: null}, proxy: {no_proxy: null}, images: {preload: null}}",
		"{network: {upstream_dns: null}, containerd: {restrict_oom_score_adj: null}, proxy: {ca: ''}, etcd: {token: ''}}",
		"{images: {preload: 'example.test/a:1'}, api: {server: {extra_sans: a.test}}, proxy: {no_proxy: a}, addons: {manifests: 'salt://rbac'}}",
	} {
		t.Run(pillar, func(t *testing.T) {
			c := planned(t, "m1", pillar)
			for file, text := range c.render("m1").files {
				want(t, file, text, plain.files[file])
			}
			c.coreDNS()
			for _, step := range must(c.onMaster().Compile([]string{"orch.kubernetes"})) {
				for key, given := range step.Args.All() {
					if given == "" || given == "None" {
						t.Errorf("%s: %s is %q", step.ID, key, given)
					}
				}
			}
		})
	}
}
