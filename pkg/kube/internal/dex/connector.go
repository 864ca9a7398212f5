package dex

import (
	"cmp"
	"encoding/base64"

	"github.com/hakube/hakube/pkg/kube/internal/settings"
)

type connector struct {
	Type   string           `yaml:"type"`
	ID     settings.LoginID `yaml:"id"`
	Name   string           `yaml:"name"`
	Config struct {
		LDAP ldapConfig `yaml:",inline"`
		OIDC oidcConfig `yaml:",inline"`
	} `yaml:"config"`
}

type ldapConfig struct {
	Host           string       `yaml:"host,omitempty"`
	Plain          bool         `yaml:"insecureNoSSL,omitempty"`
	StartTLS       bool         `yaml:"startTLS,omitempty"`
	CA             string       `yaml:"rootCAData,omitempty"`
	BindDN         string       `yaml:"bindDN,omitempty"`
	BindPassword   string       `yaml:"bindPW,omitempty"`
	UsernamePrompt string       `yaml:"usernamePrompt,omitempty"`
	Users          *userSearch  `yaml:"userSearch,omitempty"`
	Groups         *groupSearch `yaml:"groupSearch,omitempty"`
}

type search struct {
	BaseDN settings.Line   `yaml:"baseDN"`
	Filter settings.Filter `yaml:"filter,omitempty"`
	Scope  settings.Scope  `yaml:"scope"`
}

type userSearch struct {
	Search   search             `yaml:",inline"`
	Username settings.Attribute `yaml:"username"`
	ID       settings.Attribute `yaml:"idAttr"`
	Email    settings.Attribute `yaml:"emailAttr"`
	Name     settings.Attribute `yaml:"nameAttr"`
}

type groupSearch struct {
	Search   search             `yaml:",inline"`
	Matchers []matcher          `yaml:"userMatchers"`
	Name     settings.Attribute `yaml:"nameAttr"`
}

type matcher struct {
	User   settings.Attribute `yaml:"userAttr"`
	Member settings.Attribute `yaml:"groupAttr"`
}

func ldapConnector(d settings.Directory) connector {
	c := connector{Type: "ldap", ID: d.ID, Name: cmp.Or(d.Name, string(d.ID))}
	c.Config.LDAP = ldapConfig{
		Host: d.URL.Address, Plain: d.Plain(), StartTLS: !d.URL.TLS && !d.Plain(), CA: base64.StdEncoding.EncodeToString([]byte(d.CA)),
		BindDN: d.BindDN, BindPassword: d.BindPassword, UsernamePrompt: d.UsernamePrompt,
		Users: &userSearch{search(d.Users.Search), d.Users.Username, d.Users.ID, d.Users.Email, d.Users.Name},
	}
	if g := d.Groups; g != nil {
		c.Config.LDAP.Groups = &groupSearch{search(g.Search), []matcher{{g.User, g.Member}}, g.Name}
	}
	return c
}

type oidcConfig struct {
	Issuer        string          `yaml:"issuer,omitempty"`
	ClientID      settings.Line   `yaml:"clientID,omitempty"`
	ClientSecret  settings.Line   `yaml:"clientSecret,omitempty"`
	RedirectURI   string          `yaml:"redirectURI,omitempty"`
	CAs           []string        `yaml:"rootCAs,omitempty"`
	Scopes        []settings.Line `yaml:"scopes,omitempty"`
	UserInfo      bool            `yaml:"getUserInfo,omitempty"`
	TrustEmail    bool            `yaml:"insecureSkipEmailVerified,omitempty"`
	TakeGroups    bool            `yaml:"insecureEnableGroups,omitempty"`
	AllowedGroups []settings.Line `yaml:"allowedGroups,omitempty"`
	// Without OverrideClaims, a claim named "groups" would win over the one that is asked for.
	OverrideClaims bool `yaml:"overrideClaimMapping,omitempty"`
	Claims         struct {
		Groups string `yaml:"groups,omitempty"`
	} `yaml:"claimMapping,omitempty"`
}

func oidcConnector(p settings.Provider, site Site, proxyCA string) connector {
	o := oidcConfig{
		Issuer: p.Issuer, ClientID: p.ClientID, ClientSecret: p.ClientSecret, RedirectURI: site.Issuer + "/callback",
		Scopes: p.Scopes, UserInfo: p.UserInfo, TrustEmail: p.TrustEmail,
		TakeGroups: p.GroupsClaim != "", OverrideClaims: p.GroupsClaim != "", AllowedGroups: p.AllowedGroups,
	}
	o.Claims.Groups = p.GroupsClaim
	for _, ca := range []string{string(p.CA), proxyCA} {
		if ca != "" {
			o.CAs = append(o.CAs, base64.StdEncoding.EncodeToString([]byte(ca)))
		}
	}
	c := connector{Type: "oidc", ID: p.ID, Name: cmp.Or(p.Name, string(p.ID))}
	c.Config.OIDC = o
	return c
}
