// Package dex turns the pillar's heading "dex" into dex's configuration and objects.
package dex

import (
	"net"
	"net/url"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/kube/internal/settings"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// These are also written in states/dex and states/kube-apiserver.
const (
	Namespace = "hakube-dex"
	// Name is that of the Deployment, its budget, the Service and the Secret that the pods read.
	Name = "dex"
	// Pods selects dex's.
	Pods         = "app.kubernetes.io/name=hakube-dex"
	AdminBinding = "hakube:dex-admins"
	// internalName lies where Services have theirs, so no node can get a certificate for it.
	internalName = Name + "." + Namespace + ".svc"
)

// Scopes are those with which a client gets a token that API servers accept, and can refresh it.
var Scopes = []string{"email", "groups", "offline_access", "audience:server:client_id:" + settings.APIClient}

// Enabled tells whether a cluster's plan has dex.
func Enabled(cluster *hakubev1.ClusterMap) bool {
	return cluster.GetSettings().GetImages()["dex"] != ""
}

// Site is where dex answers.
type Site struct {
	// Issuer is the URL for people, and the issuer in tokens.
	Issuer string
	// Internal is the same from within the cluster.
	Internal string
	// Path is that of both.
	Path string
	// Names are those of its certificate.
	Names []string
}

// Locate gives the site. states/kube-apiserver finds the same issuer.
func Locate(d settings.Dex, cluster *hakubev1.ClusterMap) (Site, error) {
	port, issuer := strconv.Itoa(int(d.NodePort)), string(d.Issuer)
	if issuer == "" {
		apiURL, err := url.Parse(cluster.GetSettings().GetApiUrl())
		if err != nil {
			return Site{}, err
		}
		issuer = "https://" + net.JoinHostPort(apiURL.Hostname(), port)
	}
	u, err := url.Parse(issuer)
	if err != nil {
		return Site{}, err
	}
	return Site{
		Issuer: issuer, Internal: "https://" + net.JoinHostPort(internalName, port) + u.Path, Path: u.Path,
		Names: []string{strings.ToLower(strings.TrimSuffix(u.Hostname(), ".")), internalName, internalName + "." + cluster.GetSettings().GetDnsDomain()},
	}, nil
}
