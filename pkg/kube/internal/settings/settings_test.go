package settings

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/target"
	"github.com/hakube/hakube/pkg/value"
)

func read(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile("../../../../" + path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func parse(t testing.TB, name, text string) *value.Dict {
	t.Helper()
	parsed, err := sls.ParseYAML(name, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	d, _ := parsed.(*value.Dict)
	return d
}

// over lays text, as p.sls, over the shipped defaults.
func over(t testing.TB, text string) *value.Dict {
	t.Helper()
	pillar := parse(t, "defaults.yaml", read(t, "states/hakube/defaults.yaml"))
	value.Merge(pillar, parse(t, "p.sls", text))
	return pillar
}

func sound(t *testing.T, text string) Settings {
	t.Helper()
	s, problems := Decode(over(t, text))
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return s
}

// nest writes a key such as "a:b" with a line for each part.
func nest(key, given string) (text string, line int) {
	parts := strings.Split(key, ":")
	for i, part := range parts {
		text += "\n" + strings.Repeat("  ", i) + part + ":"
	}
	return text[1:] + " " + given, len(parts)
}

// schemaKeys lists the headings and the other keys under a struct.
func schemaKeys(of reflect.Type, prefix string) (heads, leaves []string) {
	for field := range of.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("arg"), ",")
		if name == "" {
			continue
		}
		if _, decodesItself := reflect.PointerTo(field.Type).MethodByName("UnmarshalValue"); decodesItself || field.Type.Kind() != reflect.Struct {
			leaves = append(leaves, prefix+name)
			continue
		}
		innerHeads, innerLeaves := schemaKeys(field.Type, prefix+name+":")
		heads, leaves = append(append(heads, prefix+name), innerHeads...), append(leaves, innerLeaves...)
	}
	return heads, leaves
}

func TestSchemaDefaultsAndManualAgree(t *testing.T) {
	if s := sound(t, ""); s.Others.Len() > 0 {
		t.Errorf("the schema lacks %v", s.Others.Keys())
	}
	heads, leaves := schemaKeys(reflect.TypeFor[Settings](), "")
	if !slices.Equal(heads, headings) {
		t.Errorf("headings are %v, want %v", headings, heads)
	}
	defaults, manual := over(t, ""), read(t, "docs/pillar.md")
	for _, key := range leaves {
		given, ok := value.Lookup(defaults, key, ":")
		if !ok {
			t.Errorf("defaults.yaml lacks %s", key)
		}
		_, row, _ := strings.Cut(manual, "\n| `"+key+"` |")
		row, _, _ = strings.Cut(row, "\n")
		shared := slices.ContainsFunc(clusterWide, func(heading string) bool { return within(key, heading) })
		switch {
		case row == "":
			t.Errorf("docs/pillar.md has no row for %s", key)
		case value.Truthy(given) && !strings.Contains(strings.ToLower(row), strings.ToLower(value.Str(given))):
			t.Errorf("docs/pillar.md does not give the default of %s", key)
		case shared == strings.Contains(row, "| node |"):
			t.Errorf("docs/pillar.md gives the wrong scope for %s", key)
		}
	}
}

func TestBadValues(t *testing.T) {
	for _, c := range [][3]string{
		{"kubernetes:version", "1.30", "1.30 lacks its patch number, as in 1.30.0"},
		{"kubernetes:version", "hunter2", "whole version"},
		{"kubernetes:version", "null", "is required"},
		{"kubernetes:version", "None", "null as Jinja prints it"},
		{"kubernetes:vesrion", "1.30.0", `did you mean "version"`},
		{"kubernetes:extra_args:apiserver", "{}", "unknown key"},
		{"kubernetes:extra_args:kublet", "{}", `did you mean "kubelet"`},
		{"kubernetes:extra_args:etcd", "[--a=hunter2]", "must be a mapping"},
		{"kubernetes:extra_args:kubelet:--v", "2", "leading dashes"},
		{"kubernetes:extra_args:kube-proxy:a", `"hunter2\nb"`, "one line"},
		{"kubernetes:extra_args:kube-apiserver:a", "{b: hunter2}", "must be text"},
		{"kubernetes:extra_args:kube-apiserver:a", "[b, null]", "must be text"},
		{"kubernetes:extra_args:kube-scheduler:a", "1.30", "put it in quotes"},
		{"kubernetes:extra_args:kube-controller-manager:country", "NO", "put it in quotes"},
		{"kubernetes:kubelet", "hunter2", "must be a mapping"},
		{"cloud_provider", "opnstack", `did you mean "openstack"`},
		{"kubernetes:audit_policy", "hunter2", "must be a mapping"},
		{"kubernetes:labels", "[a=hunter2]", "must be a mapping"},
		{"kubernetes:labels:a", "hunter2 b", "valid label"},
		{"kubernetes:labels:a", "[hunter2]", "must be text"},
		{"kubernetes:labels:a b", "c", "name part"},
		{"kubernetes:labels:w1 and", "{a: b}", ""},
		{"kubernetes:taints", "a=hunter2", "KEY[=VALUE]:EFFECT"},
		{"kubernetes:taints:w1", "a=hunter2 b:NoSchedule", "valid label"},
		{"etcd:version", "3.6", "patch number"},
		{"etcd:masters", "2", "must be odd"},
		{"etcd:masters", "-1", "must be odd and positive"},
		{"etcd:masters", "None", "null"},
		{"etcd:token", `"hunter2\nb"`, "one line"},
		{"etcd:token", "[hunter2]", "must be"},
		{"etcd:log_level", "warning", "must be one of"},
		{"api:server:external_fqdn", "https://hunter2.example", "DNS name"},
		{"api:server:external_fqdn", "None", "null as Jinja prints it"},
		{"api:server:external_fqdn", "NO", "DNS name"},
		{"api:server:extra_sans", "'*.0.0.5'", "DNS name"},
		{"api:lb:address", "10.0.0.256", "IP address"},
		{"api:lb:address", "10.0.0.1:8443", "no port"},
		{"api:lb:address", "127.0.0.1", "other machines can reach"},
		{"api:lb:second_address", "192.0.2.1", "needs api:lb:address"},
		{"api:lb:router_id", "0", "from 1 to 255"},
		{"api:lb:router_id", "256", ""},
		{"api:lb:stats:enabled", "'false'", "without quotes"},
		{"api:lb:stats:user", "'a:hunter2'", "letters, digits"},
		{"ingress:ports", "[80, 443]", "such as {80: 30080, 443: 30443}"},
		{"ingress:ports:80", "8080", "from 30000 to 32767"},
		{"ingress:ports:http", "30080", "must be a port"},
		{"ingress:ports:80", "hunter2", "must lead to a NodePort"},
		{"api:lb:port", "0", "from 1 to 65535"},
		{"api:lb:port", "65536", ""},
		{"network:plugin", "None", "null"},
		{"network:plugin", "hostgw", `did you mean "host-gw"`},
		{"network:pod_cidr", "10.244.0.1/16", "first address"},
		{"network:service_cidr", "10.96.0.0", "a network"},
		{"network:node_cidr", "'::ffff:10.0.0.0/120'", "a network"},
		{"network:dns_domain", "1.30", "DNS name"},
		{"network:mtu", "100", "from 576"},
		{"network:upstream_dns", "dns.example", "IP address"},
		{"network:upstream_dns", "[192.0.2.1, 127.0.0.53]", "loopback"},
		{"proxy:url", "me:hunter2@proxy:3128", "http://"},
		{"proxy:url", "http://me:hunter2%@proxy", "http://"},
		{"proxy:no_proxy", `"a\nb"`, "one line"},
		{"proxy:ca", "/etc/hunter2.crt", "PEM"},
		{"containerd:version", "latest", "whole version"},
		{"containerd:runc_version", "1", "whole version"},
		{"containerd:cni_version", "[]", "whole version"},
		{"containerd:restrict_oom_score_adj", "hunter2", "must be"},
		{"containerd:restrict_oom_score_adj", "'false'", "must be"},
		{"images:pause", "pause", "with a tag"},
		{"images:haproxy", "'a b:1'", "with a tag"},
		{"images:coredns", "null", "is required"},
		{"images:preload", "a@sha256:00", "no digest"},
		{"artifacts:dir", "relative", "absolute path"},
		{"artifacts:mirror", "ftp://me:hunter2@mirror", "http://"},
		{"addons:manifests", "https://example.test/a.yaml", "salt://PATH"},
		{"addons:manifests", "salt://../a.yaml", "salt://PATH"},
		{"addons:manifests", "salt://.", "salt://PATH"},
		{"paths:bin_dir", "/opt/my bin", "absolute path"},
		{"internal_infra_domain", "a.cluster.local", "must not lie within"},
		{"internal_infra_domain", "kube-system.svc", "must not lie within"},
		{"default_batch", "0", "a count from 1"},
		{"reboot:group", "hunter2 b", "a name of"},
		{"reboot:group", "null", "is required"},
		{"reboot:max_holders", "0", "a count from 1"},
		{"reboot:max_holders", "''", "a count from 1"},
		{"reboot:max_holders", "101%", "a count from 1"},
		{"reboot:max_holder", "2", `did you mean "max_holders"`},
		{"reboot:auto", "'false'", "without quotes"},
		{"reboot:timeout", "0", "a second or more"},
		{"reboot:timeout", "20 minutes", "a duration"},
		{"reboot:window", "21:00-05:00", "must be a mapping"},
		{"reboot:window:day", "mon", `did you mean "days"`},
		{"reboot:window:days", "wednesdays", `did you mean "wednesday"`},
		{"reboot:window:hours", "21:00", "no end"},
		{"reboot:window:hours", "hunter2", "24-hour clock"},
		{"reboot:window:timezone", "Europe/hunter2", "a time zone"},
		{"update:force", "'false'", "without quotes"},
		{"update:packages", `"no"`, "without quotes"},
		{"update:packages", "hunter2", "true or false"},
		{"update:target", "w1 and", ""},
		{"update:target", "''", ""},
		{"update:target", "[w1, w2]", "must be a string"},
		{"update:target", "010", "put it in quotes"},
		{"update:timeout", "-1", "negative"},
		{"update:hooks:pre_reboot", "backup.sls", "SLS names"},
		{"update:hooks:pre_reboot", "a, b", "SLS names"},
		{"update:hooks:post_reboot", "[a, ../b]", "SLS names"},
		{"update:hooks:pre-reboot", "a", `did you mean "pre_reboot"`},
		{"update:drain:timeout", "0s", "a second or more"},
		{"update:drain:bare_pods", "true", "one of refuse, delete"},
		{"update:drain:empty_dir", "delte", `did you mean "delete"`},
		{"update:drain:force", "hunter2", "true or false"},
		{"update:drain", "", "takes its defaults away"},
		{"update", "", "takes its defaults away"},
		{"reboot", "true", "must be a mapping"},
		{"network", "hunter2", "must be a mapping"},
		{"network", "", "takes its defaults away"},
		{"kubernetes", "", "takes its defaults away"},
		{"api:lb", "", "takes its defaults away"},
		{"api", "", "takes its defaults away"},
		{"proxy", "[url: 'http://hunter2']", "must be a mapping, not a list"},
	} {
		text, line := nest(c[0], c[1])
		_, problems := Decode(over(t, text))
		if len(problems) != 1 || !strings.HasPrefix(problems.Error(), fmt.Sprintf("p.sls:%d: %s: ", line, c[0])) ||
			!strings.Contains(problems[0].Message, c[2]) || strings.Contains(fmt.Sprintf("%#v", problems), "hunter2") {
			t.Errorf("%s: %s\n%v", c[0], c[1], problems)
		}
	}
}

func TestEveryProblemAtOnce(t *testing.T) {
	s, problems := Decode(over(t, `kubernetes:
  version: 1.30
  taints:
    - a
    - b:NoSchedule
    - c:Never
etcd:
  masters: 4
network:
  plugin: calico
  dns_domain: Example.Local
  upstream_dns:
    - 192.0.2.1
    - x
`))
	var got []string
	for _, p := range problems {
		got = append(got, fmt.Sprint(p.At.Line, " ", p.Key))
	}
	const want = "2 kubernetes:version, 4 kubernetes:taints:0, 6 kubernetes:taints:2, 14 network:upstream_dns:1, 10 network:plugin, 8 etcd:masters"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %v", got)
	}
	if s.Network.DNSDomain != "example.local" || s.Faulty("network:dns_domain") || !s.Faulty("network:plugin") {
		t.Errorf("network: %+v", s.Network)
	}
}

func TestFormsThatPeopleType(t *testing.T) {
	const text = `kubernetes:
  version: v1.30.0
  extra_args:
etcd:
  token: 0123
api:
  server:
    extra_sans: '*.Example.Test'
  lb: {address: 'FD00:0::1', port: '443'}
network:
  upstream_dns: 192.0.2.1
proxy:
artifacts:
addons:
  manifests: salt://addons/
paths: {bin_dir: /opt/bin/}
default_batch: 25%
app: {anything: goes}`
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") + "\r\n"} {
		s := sound(t, saved)
		got := fmt.Sprintln(s.Kubernetes.Version, s.Etcd.Token, s.API.Server, s.API.LB.Address, s.API.LB.Port, s.Network.UpstreamDNS, s.Addons.Manifests[0].Path, s.Paths.BinDir, s.DefaultBatch, s.Misspellings())
		if got != "1.30.0 0123 { [*.example.test]} fd00::1 443 [192.0.2.1] addons /opt/bin 25% []\n" {
			t.Errorf("got %s", got)
		}
	}
}

func TestMarksFollowTargets(t *testing.T) {
	k := sound(t, `kubernetes:
  labels:
    country: NO
    tier: 1.30
    'w* and G@os:Debian': {tier: back, example.test/bare: null}
  taints:
    '*': all:PreferNoSchedule
    w1: [gpu=yes:NoSchedule]
    w2:
`).Kubernetes
	for id, want := range map[string]string{
		"m1": "map[country:NO tier:1.30] all:PreferNoSchedule",
		"w1": "map[country:NO example.test/bare: tier:back] all:PreferNoSchedule gpu=yes:NoSchedule",
	} {
		who := target.Subject{ID: id, Grains: value.DictOf("os", "Debian")}
		got := fmt.Sprint(k.Labels.For(who))
		for _, taint := range k.Taints.For(who) {
			got += " " + taint.ToString()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", id, got, want)
		}
	}
}

func TestStrays(t *testing.T) {
	problems := Strays(over(t, ""), over(t, "paths: {bin_dir: /opt/bin}\nnetwork: {mtu: 1400}\netcd: {token: hunter2}"))
	if len(problems) != 1 || !strings.HasPrefix(problems.Error(), "p.sls:3: etcd:token: differs") || strings.Contains(problems.Error(), "hunter2") {
		t.Errorf("got %v", problems)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(read(f, "states/hakube/defaults.yaml"))
	f.Add("kubernetes: {labels: {'w*': {a: b}}, taints: {w1: ['a=b:NoExecute']}, extra_args: {etcd: {a: [1]}}}\napi: [lb: ~]")
	f.Add("reboot: {max_holders: 25%, window: {days: [fri-mon], hours: 21:00-05:00}}\nupdate: {target: 'w* and not w1', hooks: {pre_reboot: a.b}}")
	defaults := over(f, "")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, _ := sls.ParseYAML("p.sls", []byte(text))
		own, _ := parsed.(*value.Dict)
		pillar := defaults.Clone()
		value.Merge(pillar, own)
		s, problems := Decode(pillar)
		for _, p := range problems {
			if p.At.Line == 0 || p.Key == "" || p.Message == "" {
				t.Errorf("incomplete problem: %#v", p)
			}
		}
		words := string(s.InfraDomain) + string(s.Network.DNSDomain) + string(s.Paths.BinDir) + string(s.Images.Pause) + string(s.API.LB.Address) + string(s.Etcd.Version)
		if strings.ContainsAny(words, " \t\r\n\"'\\$%#{}") || len(problems) == 0 && !s.Network.PodCIDR.IsValid() {
			t.Errorf("accepted: %+v", s)
		}
	})
}
