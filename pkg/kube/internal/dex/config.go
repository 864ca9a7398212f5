package dex

import (
	"cmp"
	"strings"

	"github.com/hakube/hakube/pkg/kube/internal/settings"
)

// config is dex's own file. Its keys are those of dex 2.45.
type config struct {
	Issuer  string `yaml:"issuer"`
	Storage struct {
		Type   string `yaml:"type"`
		Config struct {
			InCluster bool `yaml:"inCluster"`
		} `yaml:"config"`
	} `yaml:"storage"`
	Web       listener `yaml:"web"`
	Telemetry listener `yaml:"telemetry"`
	OAuth2    struct {
		GrantTypes   []string `yaml:"grantTypes"`
		SkipApproval bool     `yaml:"skipApprovalScreen"`
	} `yaml:"oauth2"`
	Expiry struct {
		IDTokens      string `yaml:"idTokens"`
		AuthRequests  string `yaml:"authRequests"`
		RefreshTokens struct {
			Idle string `yaml:"validIfNotUsedFor"`
		} `yaml:"refreshTokens"`
	} `yaml:"expiry"`
	Connectors []connector `yaml:"connectors,omitempty"`
	Clients    []client    `yaml:"staticClients"`
	PasswordDB bool        `yaml:"enablePasswordDB"`
	Users      []user      `yaml:"staticPasswords,omitempty"`
}

type listener struct {
	HTTP string `yaml:"http"`
}

type client struct {
	ID           string                 `yaml:"id"`
	Name         string                 `yaml:"name"`
	Secret       string                 `yaml:"secret,omitempty"`
	Public       bool                   `yaml:"public,omitempty"`
	RedirectURIs []settings.RedirectURI `yaml:"redirectURIs,omitempty"`
	TrustedPeers []string               `yaml:"trustedPeers,omitempty"`
}

type user struct {
	Email  settings.Email        `yaml:"email"`
	Hash   settings.PasswordHash `yaml:"hash"`
	Name   string                `yaml:"username"`
	ID     string                `yaml:"userID"`
	Groups []settings.LoginGroup `yaml:"groups,omitempty"`
}

// SecretClients gives the ids of the clients that need a secret.
func SecretClients(d settings.Dex) []string {
	ids := []string{settings.APIClient}
	for _, c := range d.Clients {
		ids = append(ids, string(c.ID))
	}
	return ids
}

func (p Plan) config() config {
	d := p.Settings.Dex
	// haproxy, in the same pod, ends TLS.
	c := config{Issuer: p.Site.Issuer, Web: listener{"127.0.0.1:5556"}, Telemetry: listener{":5558"}, PasswordDB: len(d.Users) > 0}
	c.Storage.Type, c.Storage.Config.InCluster = "kubernetes", true
	// dex's default has token exchange too, by which any token of a provider's would buy one of ours.
	c.OAuth2.GrantTypes = []string{"authorization_code", "refresh_token", "urn:ietf:params:oauth:grant-type:device_code"}
	c.OAuth2.SkipApproval = true
	// A token cannot be revoked, but each refresh asks the connector again. Anyone can leave a request in etcd.
	c.Expiry.IDTokens, c.Expiry.RefreshTokens.Idle, c.Expiry.AuthRequests = "15m", "168h", "30m"
	for _, directory := range d.LDAP {
		c.Connectors = append(c.Connectors, ldapConnector(directory))
	}
	for _, provider := range d.OIDC {
		c.Connectors = append(c.Connectors, oidcConnector(provider, p.Site, p.Settings.Proxy.CA))
	}
	c.Clients = []client{
		{ID: settings.APIClient, Name: "Kubernetes", Secret: p.ClientSecrets[settings.APIClient], TrustedPeers: []string{settings.CommandLineClient}},
		// With no redirect URIs, dex sends a public client's browser to loopback alone.
		{ID: settings.CommandLineClient, Name: "kubectl", Public: true},
	}
	for _, listed := range d.Clients {
		id := string(listed.ID)
		c.Clients[0].TrustedPeers = append(c.Clients[0].TrustedPeers, id)
		c.Clients = append(c.Clients, client{ID: id, Name: cmp.Or(listed.Name, id), Secret: p.ClientSecrets[id], RedirectURIs: listed.RedirectURIs})
	}
	for _, u := range d.Users {
		c.Users = append(c.Users, user{u.Email, u.PasswordHash, cmp.Or(u.Name, string(u.Email)), strings.ToLower(string(u.Email)), u.Groups})
	}
	return c
}
