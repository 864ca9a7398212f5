package dex

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/hakube/hakube"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const full = `
dex:
  enabled: true
  admin_group: 'ops: {{ all }}'
  ldap:
    - {url: 'ldap://[fd00::1]', bind_dn: cn=a, bind_password: hunter-bind, user_search: {base_dn: o=x}, group_search: {base_dn: o=y}}
    - {id: secure, url: 'ldaps://ldap.test', user_search: {base_dn: o=x}}
    - {id: plain, url: 'ldap://ldap.test:1389', start_tls: false, user_search: {base_dn: o=x}}
  oidc: {issuer: 'https://id.test', client_id: 007, client_secret: hunter-provider, groups_claim: roles}
  users: {email: A@b.test, password_hash: $2a$10$hunter8CPhOTaGrs1HRQuAueS7JTT5ZHsHSzYiFPm1leZck7Mc8T4}
  clients: {id: board, redirect_uris: 'https://board.test/back'}
`

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func planned(t *testing.T, masters int, pillars ...string) Plan {
	t.Helper()
	pillar := value.NewDict()
	for _, text := range append([]string{string(must(fs.ReadFile(hakube.Tree(), "hakube/defaults.yaml"))), full}, pillars...) {
		value.Merge(pillar, must(sls.ParseYAML("p.sls", []byte(text))).(*value.Dict))
	}
	decoded, problems := settings.Decode(pillar)
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	cluster := &hakubev1.ClusterMap{Settings: &hakubev1.ClusterSettings{
		ApiUrl: "https://[fd00:1::1]:6443", DnsDomain: "k8s", InfraDomain: "infra", PodCidr: "10.244.0.0/16", ServiceCidr: "10.96.0.0/16", Images: decoded.ImagesInUse(),
	}}
	for i := range masters {
		cluster.Nodes = append(cluster.Nodes, &hakubev1.ClusterNode{Id: fmt.Sprint("m", i), Roles: []string{"kube-master"}})
	}
	return Plan{
		Settings: decoded, Cluster: cluster, Site: must(Locate(decoded.Dex, cluster)),
		ClientSecrets: map[string]string{"kubernetes": "hunter-api", "board": "hunter-board"}, Pair: []byte("hunter-key"),
	}
}

func (p Plan) release() Release {
	return must(p.Render(sls.Renderer{Tree: hakube.Tree(), Pillar: value.NewDict()}))
}

// setting reads the configuration as dex does, by way of JSON.
func (r Release) setting(key string) string {
	found, _ := value.Lookup(must(value.FromJSON(must(yaml.YAMLToJSON(r.Files[ConfigKey])))).(*value.Dict), key, ":")
	return value.Str(found)
}

// find refuses a field that the kind lacks.
func find[T any](r Release, kind string) *T {
	for _, o := range r.Objects {
		if o.GetKind() == kind {
			typed := new(T)
			if err := yaml.UnmarshalStrict(must(json.Marshal(o.Object)), typed); err != nil {
				panic(err)
			}
			return typed
		}
	}
	return nil
}

func TestConfiguration(t *testing.T) {
	r := planned(t, 3).release()
	for key, want := range map[string]string{
		"issuer":                                        "https://[fd00:1::1]:32000",
		"connectors:0:config:host":                      "[fd00::1]:389",
		"connectors:0:config:startTLS":                  "True",
		"connectors:0:config:insecureNoSSL":             "None",
		"connectors:0:config:groupSearch:userMatchers":  "[{'groupAttr': 'member', 'userAttr': 'DN'}]",
		"connectors:1:config":                           "{'host': 'ldap.test:636', 'userSearch': {'baseDN': 'o=x', 'emailAttr': 'mail', 'idAttr': 'DN', 'nameAttr': 'cn', 'scope': 'sub', 'username': 'uid'}}",
		"connectors:2:config:insecureNoSSL":             "True",
		"connectors:2:config:startTLS":                  "None",
		"connectors:3:config:clientID":                  "007",
		"connectors:3:config:redirectURI":               "https://[fd00:1::1]:32000/callback",
		"connectors:3:config:claimMapping:groups":       "roles",
		"connectors:3:config:insecureSkipEmailVerified": "None",
		"staticClients:0:trustedPeers":                  "['kubectl', 'board']",
		"staticClients:1":                               "{'id': 'kubectl', 'name': 'kubectl', 'public': True}",
		"staticClients:2:secret":                        "hunter-board",
		"staticPasswords:0:userID":                      "a@b.test",
	} {
		if got := r.setting(key); got != want {
			t.Errorf("%s is %s, want %s", key, got, want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	p := planned(t, 1)
	odd := rapid.SampledFrom([]string{"$HOME", "{{ 1 }}", "no", "1e3", "0o7", "~", ": ", " #", "\n", "\t", "\u0085", "\u2028", "\x7f", "'", `"`, `\`, "2030-01-01", "<<"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.OneOf(odd, rapid.StringN(1, 5, -1)), 1, 4).Draw(t, "parts"), "")
		p.Settings.Dex.LDAP[0].BindPassword = text
		if got := p.release().setting("connectors:0:config:bindPW"); got != text {
			t.Fatalf("got %q, want %q", got, text)
		}
	})
}

func TestOnlySecretsHoldSecrets(t *testing.T) {
	r := planned(t, 3, "proxy: {url: 'http://me:hunter-proxy@proxy.test', no_proxy: ['$(a)']}").release()
	for _, o := range r.Objects {
		if text := string(must(json.Marshal(o.Object))); o.GetKind() != "Secret" && strings.Contains(text, "hunter") {
			t.Error(text)
		}
	}
	env := find[appsv1.Deployment](r, "Deployment").Spec.Template.Spec.Containers[0].Env
	if got := env[len(env)-1].Value; got != "10.96.0.0/16,10.244.0.0/16,.svc,.k8s,.infra,$$(a)" || !strings.Contains(string(r.Files[proxyKey]), "proxy.test") {
		t.Errorf("NO_PROXY is %s", got)
	}
}

func TestDiff(t *testing.T) {
	was := planned(t, 3).release()
	is := planned(t, 3, "dex: {ldap: [], oidc: {client_secret: hunter-new, name: Renamed}, clients: [], users: []}").release()
	for _, diff := range []string{is.Diff(was.Files), is.Diff(nil), is.Diff(map[string][]byte{ConfigKey: []byte("theirs: hunter\n")})} {
		if !strings.Contains(diff, "+  name: Renamed") || strings.Contains(diff, "hunter") {
			t.Error(diff)
		}
	}
	if diff := was.Diff(was.Files); diff != "" {
		t.Error(diff)
	}
	if diff := planned(t, 3, "dex: {oidc: {client_secret: hunter-new}}").release().Diff(was.Files); !strings.HasPrefix(diff, "withheld") {
		t.Errorf("a new secret alone gives %q", diff)
	}
}

func TestPodsRollOnlyWithCause(t *testing.T) {
	template := func(p Plan) string {
		return string(must(json.Marshal(find[appsv1.Deployment](p.release(), "Deployment").Spec.Template)))
	}
	renewed := planned(t, 3)
	renewed.Pair = []byte("another")
	for name, c := range map[string]struct {
		Plan
		rolls bool
	}{
		"a further master": {planned(t, 4), false},
		"the admin group":  {planned(t, 3, "dex: {admin_group: null}"), false},
		"an unused proxy":  {planned(t, 3, "proxy: {no_proxy: a}"), false},
		"a secret":         {planned(t, 3, "dex: {oidc: {client_secret: other}}"), true},
		"the certificate":  {renewed, true},
	} {
		if rolls := template(c.Plan) != template(planned(t, 3)); rolls != c.rolls {
			t.Errorf("%s: rolls: %t", name, rolls)
		}
	}
}

func TestPlacement(t *testing.T) {
	for masters, want := range map[int]string{
		1: "node-role.kubernetes.io/control-plane own node.kubernetes.io/unschedulable",
		2: "node-role.kubernetes.io/control-plane own",
	} {
		p := planned(t, masters)
		p.Taints = []corev1.Taint{{Key: "own"}, {Key: "own"}}
		pod := find[appsv1.Deployment](p.release(), "Deployment").Spec.Template.Spec
		if budget := find[policyv1.PodDisruptionBudget](p.release(), "PodDisruptionBudget"); (budget != nil) != (masters > 1) {
			t.Errorf("%d masters: the budget is %v", masters, budget)
		}
		var keys []string
		for _, toleration := range pod.Tolerations {
			keys = append(keys, toleration.Key)
		}
		if got := strings.Join(keys, " "); got != want || slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil }) {
			t.Errorf("%d masters: tolerates %s, with the volumes %v", masters, got, pod.Volumes)
		}
	}
}

func TestRights(t *testing.T) {
	r := planned(t, 3).release()
	for _, rule := range find[rbacv1.Role](r, "Role").Rules {
		if fmt.Sprint(rule.APIGroups) != "[dex.coreos.com]" {
			t.Errorf("dex may %v", rule)
		}
	}
	if binding := find[rbacv1.ClusterRoleBinding](r, "ClusterRoleBinding"); binding.Name != AdminBinding || len(binding.Subjects) != 1 || binding.Subjects[0].Name != "ops: {{ all }}" {
		t.Errorf("the binding is %v", binding)
	}
	if binding := find[rbacv1.ClusterRoleBinding](planned(t, 3, "dex: {admin_group: null}").release(), "ClusterRoleBinding"); binding != nil {
		t.Errorf("with no admin group: %v", binding)
	}
}

func TestKeysAreFoundWithoutTheIssuersName(t *testing.T) {
	p := planned(t, 3, "dex: {issuer: 'https://Login.test/dex', node_port: 31000}")
	var discovery struct {
		Issuer string
		Keys   string `json:"jwks_uri"`
	}
	if err := json.Unmarshal([]byte(find[corev1.ConfigMap](p.release(), "ConfigMap").Data["discovery.json"]), &discovery); err != nil {
		t.Fatal(err)
	}
	const want = "{https://Login.test/dex https://dex.hakube-dex.svc:31000/dex/keys} [login.test dex.hakube-dex.svc dex.hakube-dex.svc.k8s]"
	if got := fmt.Sprint(discovery, p.Site.Names); got != want {
		t.Errorf("got %s", got)
	}
}
