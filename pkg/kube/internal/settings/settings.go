// Package settings is the schema of the pillar keys that describe a cluster.
// Their defaults are in states/hakube/defaults.yaml.
package settings

import (
	"errors"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/internal/broker"
	"github.com/hakube/hakube/pkg/react"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// Settings is one pillar, typed.
type Settings struct {
	Kubernetes   Kubernetes   `arg:"kubernetes"`
	Etcd         Etcd         `arg:"etcd"`
	API          API          `arg:"api"`
	Ingress      Ingress      `arg:"ingress"`
	Network      Network      `arg:"network"`
	Proxy        Proxy        `arg:"proxy"`
	Containerd   Containerd   `arg:"containerd"`
	Images       Images       `arg:"images"`
	Artifacts    Artifacts    `arg:"artifacts"`
	Addons       Addons       `arg:"addons"`
	Dex          Dex          `arg:"dex"`
	Registries   Registries   `arg:"registries"`
	Machine      Machine      `arg:"machine"`
	Paths        Paths        `arg:"paths"`
	Reboot       Reboot       `arg:"reboot"`
	Update       Update       `arg:"update"`
	Cluster      Cluster      `arg:"cluster"`
	Backup       Backup       `arg:"backup"`
	Certificates Certificates `arg:"certificates"`
	Reactor      react.Rules  `arg:"reactor"`
	InfraDomain  Domain       `arg:"internal_infra_domain,required"`
	DefaultBatch Batch        `arg:"default_batch"`
	// CloudProvider is empty, or one of OpenStack, VSphere and External.
	CloudProvider string `arg:"cloud_provider"`
	// NATS is read by the master when it starts.
	NATS broker.Settings `arg:"nats"`
	// Others are the user's own keys.
	Others *value.Dict `arg:",extra"`

	// faults are the keys that Decode has reported.
	faults []string
}

// The values of Settings.CloudProvider.
const (
	OpenStack = "openstack"
	VSphere   = "vsphere"
	External  = "external"
)

// Kubernetes is the heading "kubernetes".
type Kubernetes struct {
	Version     Version     `arg:"version,required"`
	ExtraArgs   ExtraArgs   `arg:"extra_args"`
	Kubelet     *value.Dict `arg:"kubelet"`
	Labels      Labels      `arg:"labels"`
	Taints      Taints      `arg:"taints"`
	AuditPolicy *value.Dict `arg:"audit_policy"`
}

// ExtraArgs are flags by program.
type ExtraArgs struct {
	APIServer         Flags `arg:"kube-apiserver"`
	ControllerManager Flags `arg:"kube-controller-manager"`
	Scheduler         Flags `arg:"kube-scheduler"`
	Kubelet           Flags `arg:"kubelet"`
	Proxy             Flags `arg:"kube-proxy"`
	Etcd              Flags `arg:"etcd"`
}

// Etcd is the heading "etcd".
type Etcd struct {
	Version   Version  `arg:"version,required"`
	Masters   *int     `arg:"masters"`
	Token     string   `arg:"token"`
	LogLevel  string   `arg:"log_level"`
	Snapshots Schedule `arg:"snapshots"`
}

// API is the heading "api".
type API struct {
	Server struct {
		ExternalFQDN Host              `arg:"external_fqdn"`
		ExtraSANs    []CertificateName `arg:"extra_sans"`
	} `arg:"server"`
	LB Balancer `arg:"lb"`
}

// The values of Network.Plugin.
const (
	VXLAN    = "vxlan"
	HostGW   = "host-gw"
	NoPlugin = "none"
)

// Network is the heading "network".
type Network struct {
	PodCIDR     Range     `arg:"pod_cidr,required"`
	ServiceCIDR Range     `arg:"service_cidr,required"`
	NodeCIDR    Range     `arg:"node_cidr"`
	DNSDomain   Domain    `arg:"dns_domain,required"`
	Plugin      string    `arg:"plugin,required"`
	MTU         *int      `arg:"mtu"`
	UpstreamDNS []Address `arg:"upstream_dns"`
}

// Proxy is the heading "proxy".
type Proxy struct {
	URL     URL      `arg:"url"`
	NoProxy []string `arg:"no_proxy"`
	CA      string   `arg:"ca"`
}

// Containerd is the heading "containerd". The versions apply to machines that
// come without these programs.
type Containerd struct {
	Version             Version `arg:"version,required"`
	RuncVersion         Version `arg:"runc_version,required"`
	CNIVersion          Version `arg:"cni_version,required"`
	RestrictOOMScoreAdj bool    `arg:"restrict_oom_score_adj"`
}

// Images is the heading "images".
type Images struct {
	Pause   Image   `arg:"pause,required"`
	HAProxy Image   `arg:"haproxy,required"`
	CoreDNS Image   `arg:"coredns,required"`
	Dex     Image   `arg:"dex,required"`
	Traefik Image   `arg:"traefik,required"`
	Preload []Image `arg:"preload"`
}

// ImagesInUse names, by purpose, the images of hakube's own pods.
func (s Settings) ImagesInUse() map[string]string {
	images := map[string]string{"pause": string(s.Images.Pause), "haproxy": string(s.Images.HAProxy), "coredns": string(s.Images.CoreDNS)}
	if s.Dex.Enabled {
		images["dex"] = string(s.Images.Dex)
	}
	if s.Addons.Traefik {
		images["traefik"] = string(s.Images.Traefik)
	}
	return images
}

// Artifacts is the heading "artifacts".
type Artifacts struct {
	Dir    Folder `arg:"dir"`
	Mirror URL    `arg:"mirror"`
}

// Addons is the heading "addons".
type Addons struct {
	Manifests []Manifest `arg:"manifests"`
	Traefik   bool       `arg:"traefik"`
}

// Paths is the heading "paths".
type Paths struct {
	BinDir Folder `arg:"bin_dir"`
}

// Decode gives every problem of a pillar at once, and none that merely follows
// from another. The keys that are sound are filled in regardless.
func Decode(pillar *value.Dict) (s Settings, problems schema.Problems) {
	var found schema.Problems
	if err := schema.Decode(pillar, &s); err != nil && !errors.As(err, &found) {
		found = schema.Problems{{Message: err.Error()}}
	}
	for _, stage := range []schema.Problems{checkHeadings(pillar, found), found, s.crossCheck(pillar)} {
		stage = slices.DeleteFunc(stage, func(p schema.Problem) bool { return s.Faulty(p.Key) })
		for _, problem := range stage {
			problems, s.faults = append(problems, problem), append(s.faults, problem.Key)
		}
	}
	return s, problems
}

// Faulty tells whether Decode has reported a key, such as "network:plugin", or
// a heading above it. Nothing is to be concluded from such a key's field.
func (s Settings) Faulty(key string) bool {
	return slices.ContainsFunc(s.faults, func(fault string) bool { return within(key, fault) })
}

func within(key, heading string) bool { return strings.HasPrefix(key+":", heading+":") }
