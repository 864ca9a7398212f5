package settings

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/backup"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/target"
	"github.com/hakube/hakube/pkg/value"
)

// crossCheck applies the rules that a key's type does not express.
func (s Settings) crossCheck(pillar *value.Dict) (problems schema.Problems) {
	require := func(holds bool, key, message string) {
		if !holds {
			problems = append(problems, problemAt(pillar, key, message))
		}
	}
	oneOf := func(key, given string, known ...string) {
		require(slices.Contains(known, given), key, "must be one of "+strings.Join(known, ", ")+schema.Hint(given, known))
	}
	oneOf("network:plugin", s.Network.Plugin, VXLAN, HostGW, NoPlugin)
	oneOf("etcd:log_level", s.Etcd.LogLevel, "debug", "info", "warn", "error", "panic", "fatal")
	if s.CloudProvider != "" {
		oneOf("cloud_provider", s.CloudProvider, OpenStack, VSphere, External)
	}
	if n := s.Etcd.Masters; n != nil {
		require(*n > 0 && *n%2 == 1, "etcd:masters", "must be odd and positive: an even member adds no tolerance of failures")
	}
	require(!strings.ContainsAny(s.Etcd.Token, "\x00\r\n"), "etcd:token", "must be one line")
	if mtu := s.Network.MTU; mtu != nil {
		require(*mtu >= 576 && *mtu <= 65535, "network:mtu", "must be from 576 to 65535")
	}
	// Templates read these, and to Jinja the text "false" is true.
	for _, key := range []string{"containerd:restrict_oom_score_adj", "reboot:auto", "update:force", "update:packages", "api:lb:stats:enabled"} {
		given, _ := value.Lookup(pillar, key, ":")
		require(given == nil || given == true || given == false, key, "must be true or false, without quotes")
	}
	anonymous, _ := value.Lookup(pillar, "kubernetes:extra_args:kube-apiserver:anonymous-auth", ":")
	allowed, err := strconv.ParseBool(value.Str(anonymous))
	require(anonymous == nil || allowed && err == nil, "kubernetes:extra_args:kube-apiserver:anonymous-auth",
		"must stay true, since haproxy asks for /readyz with no credential; authentication-config can limit it to that path")
	require(s.Etcd.Snapshots.Keep > 0, "etcd:snapshots:keep", "must be at least 1")
	require(s.Backup.Keep > 0, "backup:keep", "must be at least 1")
	if s.Backup.Dir != "" || len(s.Backup.Recipients) > 0 {
		if _, err := backup.LockFor(s.Backup.Recipients); err != nil {
			require(false, "backup:recipients", err.Error())
		}
	}
	require(s.Certificates.Lifetime >= time.Minute && s.Certificates.Lifetime <= pki.LeafLifetime, "certificates:lifetime", "must be from 1m to 8760h")
	require(!strings.ContainsAny(strings.Join(s.Proxy.NoProxy, ""), "\x00\r\n"), "proxy:no_proxy", "must be one line, or a list")
	if s.Proxy.CA != "" {
		_, err := pki.ParseCertificates([]byte(s.Proxy.CA))
		require(err == nil, "proxy:ca", "must be the text of one or more certificates in PEM")
	}
	require(!slices.ContainsFunc(s.Network.UpstreamDNS, func(a Address) bool { return a.IsLoopback() || a.IsUnspecified() }),
		"network:upstream_dns", "must not name a loopback address, which in a pod is the pod itself")
	require(!s.Network.NamesService(string(s.InfraDomain)),
		"internal_infra_domain", `must not lie within network:dns_domain or "svc", where a node could take a Service's name`)

	require(strings.TrimSpace(string(s.Reboot.MaxHolders)) != "", "reboot:max_holders", "must be a count from 1, or a percentage")
	oneOf("update:drain:bare_pods", s.Update.Drain.BarePods, Refuse, Delete)
	oneOf("update:drain:empty_dir", s.Update.Drain.EmptyDir, Refuse, Delete)
	const short = "must be a second or more: every wait has a deadline"
	require(s.Reboot.Timeout >= time.Second, "reboot:timeout", short)
	require(s.Update.Timeout >= time.Second, "update:timeout", short)
	require(s.Update.Drain.Timeout >= time.Second, "update:drain:timeout", short)
	const names = "must be a list of SLS names, such as site.backup for site/backup.sls"
	require(!slices.ContainsFunc(s.Update.Hooks.PreReboot, notSLSName), "update:hooks:pre_reboot", names)
	require(!slices.ContainsFunc(s.Update.Hooks.PostReboot, notSLSName), "update:hooks:post_reboot", names)
	if given, _ := value.Lookup(pillar, "update:target", ":"); given != nil {
		require(value.Str(given) == s.Update.Target, "update:target", "is changed by YAML from how it was typed: put it in quotes")
	}
	if _, err := target.Parse(s.Update.Target, ""); err != nil {
		require(false, "update:target", err.Error())
	}
	return slices.Concat(problems, s.checkBalancer(pillar), s.checkDex(pillar), s.checkRegistries(pillar), s.checkMachine(pillar))
}

func notSLSName(name string) bool {
	return !slsPattern.MatchString(name) || strings.HasSuffix(name, ".sls")
}

// NamesService tells whether a DNS name lies where Services have theirs.
func (n Network) NamesService(name string) bool {
	return strings.HasSuffix("."+name, ".svc") || n.DNSDomain != "" && strings.HasSuffix("."+name, "."+string(n.DNSDomain))
}

func problemAt(pillar *value.Dict, key, message string) schema.Problem {
	at := Origin(pillar, key)
	at.Text = "" // may be a secret
	return schema.Problem{At: at, Key: key, Message: message}
}

// clusterWide are the keys that are read once, for the whole cluster.
var clusterWide = []string{
	"kubernetes:version", "etcd:version", "etcd:masters", "etcd:token", "api", "ingress", "internal_infra_domain", "default_batch", "cloud_provider",
	"network:pod_cidr", "network:service_cidr", "network:node_cidr", "network:dns_domain", "network:plugin", "network:upstream_dns",
	"containerd:version", "containerd:runc_version", "containerd:cni_version", "images", "artifacts", "addons",
	"update:force", "update:packages", "update:target", "cluster", "etcd:snapshots", "backup", "certificates", "reactor", "dex", "nats",
}

// Strays reports the cluster-wide keys that a minion's pillar sets otherwise
// than the cluster's, and that would so be ignored.
func Strays(cluster, minion *value.Dict) (problems schema.Problems) {
	for _, key := range clusterWide {
		shared, _ := value.Lookup(cluster, key, ":")
		if own, _ := value.Lookup(minion, key, ":"); !value.Equal(shared, own) {
			problems = append(problems, problemAt(minion, key, "differs between minions, but holds for the whole cluster: set it in a file that top.sls gives to '*'"))
		}
	}
	return problems
}

// Origin tells where a key, such as "network:plugin", was typed.
func Origin(pillar *value.Dict, key string) value.Origin {
	parts := strings.Split(key, ":")
	for _, heading := range parts[:len(parts)-1] {
		inner, _ := pillar.Get(heading)
		pillar, _ = inner.(*value.Dict)
	}
	return pillar.Origin(parts[len(parts)-1])
}
