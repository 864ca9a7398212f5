package dex

import (
	"encoding/base64"
	"encoding/json"
	"io/fs"
	"slices"
	"strings"

	yaml "go.yaml.in/yaml/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/internal/mapvalue"
	"github.com/hakube/hakube/pkg/kube/internal/api"
	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/kube/plan"
	"github.com/hakube/hakube/pkg/sls"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// The keys of the Secret that the pods read.
const (
	ConfigKey = "config.yaml"
	// PairKey has the certificate, then its key.
	PairKey  = "tls.pem"
	proxyKey = "proxy-url"
)

// clientsSecret has each client's secret under its id, for operators to read.
const clientsSecret = "dex-clients"

// Plan is all that decides how dex runs.
type Plan struct {
	Settings      settings.Settings
	Cluster       *hakubev1.ClusterMap
	Site          Site
	ClientSecrets map[string]string
	Pair          []byte
	// Taints are those that hakube gives the masters.
	Taints []corev1.Taint
}

// LoneMaster tells that dex's pods have nowhere else to go.
func LoneMaster(cluster *hakubev1.ClusterMap) bool { return len(cluster.WithRole(plan.Master)) == 1 }

// Release is a plan as Kubernetes objects.
type Release struct {
	// Objects are in the order in which they are to be applied.
	Objects []api.Object
	// Files is the data of the Secret that the pods read.
	Files map[string][]byte
	// Checksum is that of Files. It stands in the pods' template, so they roll when it changes.
	Checksum string
}

// Render takes the templates in states/dex, which never see a secret of the master's making.
func (p Plan) Render(renderer sls.Renderer) (r Release, _ error) {
	config, err := yaml.Marshal(p.config())
	if err != nil {
		return r, err
	}
	r.Files = map[string][]byte{ConfigKey: config, PairKey: p.Pair}
	if p.proxied() {
		r.Files[proxyKey] = []byte(p.Settings.Proxy.URL)
	}
	// The private key among them keeps the sum from giving a weak password away.
	all, err := json.Marshal(r.Files)
	if err != nil {
		return r, err
	}
	r.Checksum = digest.Of(all)
	clients := map[string][]byte{}
	for id, secret := range p.ClientSecrets {
		clients[id] = []byte(secret)
	}
	before, err := p.objects(renderer, "dex/base.yaml.jinja", r.Checksum)
	if err != nil {
		return r, err
	}
	after, err := p.objects(renderer, "dex/pods.yaml.jinja", r.Checksum)
	r.Objects = slices.Concat(before, []api.Object{secret(Name, r.Files), secret(clientsSecret, clients)}, after)
	return r, err
}

func (p Plan) proxied() bool { return p.Settings.Proxy.URL != "" && len(p.Settings.Dex.OIDC) > 0 }

func (p Plan) objects(renderer sls.Renderer, name, checksum string) ([]api.Object, error) {
	source, err := fs.ReadFile(renderer.Tree, name)
	if err != nil {
		return nil, err
	}
	var tolerated []string
	for _, taint := range p.Taints {
		tolerated = append(tolerated, taint.Key)
	}
	d := p.Settings.Dex
	text, err := renderer.Template(name, source, value.DictOf("cluster", mapvalue.Cluster(p.Cluster), "dex", value.DictOf(
		"issuer", p.Site.Issuer, "internal", p.Site.Internal, "path", p.Site.Path, "node_port", int64(d.NodePort),
		"admin_group", string(d.AdminGroup), "checksum", checksum, "lone_master", LoneMaster(p.Cluster),
		"tolerated", value.Strings(slices.Compact(slices.Sorted(slices.Values(tolerated)))),
		"proxied", p.proxied(), "no_proxy", strings.Join(p.Settings.Proxy.NoProxy, ","),
	)))
	if err != nil {
		return nil, err
	}
	return api.Parse(name, []byte(text))
}

func secret(name string, files map[string][]byte) api.Object {
	data := map[string]any{}
	for key, content := range files {
		data[key] = base64.StdEncoding.EncodeToString(content)
	}
	o := api.Named("v1", "Secret", Namespace, name)
	o.Object["data"], o.Source = data, "the pillar's heading dex"
	return o
}
