package settings

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

// Directory is an item of dex:ldap.
type Directory struct {
	ID             LoginID      `arg:"id" default:"ldap"`
	Name           string       `arg:"name"`
	URL            DirectoryURL `arg:"url,required"`
	StartTLS       *bool        `arg:"start_tls"`
	CA             Authorities  `arg:"ca"`
	BindDN         string       `arg:"bind_dn"`
	BindPassword   string       `arg:"bind_password"`
	UsernamePrompt string       `arg:"username_prompt"`
	Users          UserSearch   `arg:"user_search,required"`
	Groups         *GroupSearch `arg:"group_search"`
}

// Search says where in a directory to look, and for what.
type Search struct {
	BaseDN Line   `arg:"base_dn,required"`
	Filter Filter `arg:"filter"`
	Scope  Scope  `arg:"scope" default:"sub"`
}

// UserSearch finds the entry of the person who logs in.
type UserSearch struct {
	Search
	Username Attribute `arg:"username_attribute" default:"uid"`
	ID       Attribute `arg:"id_attribute" default:"DN"`
	Email    Attribute `arg:"email_attribute" default:"mail"`
	Name     Attribute `arg:"name_attribute" default:"cn"`
}

// GroupSearch finds the groups whose Member has the value of a person's User.
type GroupSearch struct {
	Search
	Member Attribute `arg:"member_attribute" default:"member"`
	User   Attribute `arg:"user_attribute" default:"DN"`
	Name   Attribute `arg:"name_attribute" default:"cn"`
}

// Plain tells that passwords go to the directory unencrypted.
func (d *Directory) Plain() bool { return !d.URL.TLS && d.StartTLS != nil && !*d.StartTLS }

// Validate implements schema's hook.
func (d *Directory) Validate() error {
	var p keyProblems
	p.unless(d.ID != staticConnector, "id", staticConnectorTaken)
	p.unless(!d.URL.TLS || d.StartTLS == nil || !*d.StartTLS, "start_tls", "is for ldap:// alone, since ldaps:// is TLS from the start")
	p.unless(!d.Plain() || d.CA == "", "ca", "has no effect with start_tls: false")
	p.unless(d.BindDN == "" || d.BindPassword != "", "bind_password", "is required with bind_dn")
	p.unless(d.BindDN != "" || d.BindPassword == "", "bind_dn", "is required with bind_password")
	return p.Err()
}

// DirectoryURL is ldap://HOST[:PORT] or ldaps://HOST[:PORT].
type DirectoryURL struct {
	// Address always has a port.
	Address string
	TLS     bool
}

// UnmarshalValue implements schema.Unmarshaler.
func (x *DirectoryURL) UnmarshalValue(v value.Value, at value.Origin) error {
	return decodeText(x, v, at, "ldaps://HOST[:PORT] or ldap://HOST[:PORT]", func(text string) (DirectoryURL, bool) {
		for scheme, port := range map[string]string{"ldap": "389", "ldaps": "636"} {
			if u, ok := plainURL(text, scheme); ok && (u.Path == "" || u.Path == "/") {
				return DirectoryURL{net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port)), scheme == "ldaps"}, true
			}
		}
		return DirectoryURL{}, false
	})
}

// plainURL takes one that has a sound host, and no user, query or fragment.
func plainURL(text, scheme string) (*url.URL, bool) {
	u, err := url.Parse(text)
	if err != nil || !strings.HasPrefix(text, scheme+"://") || u.User != nil || strings.ContainsAny(text, "?#") {
		return nil, false
	}
	_, named := parseHost(u.Hostname())
	port, err := strconv.ParseUint(cmp.Or(u.Port(), "1"), 10, 16)
	bracketed := strings.HasPrefix(u.Host, "[") == strings.Contains(u.Hostname(), ":")
	return u, named && bracketed && err == nil && port > 0 && !strings.HasSuffix(u.Host, ":")
}

// Provider is an item of dex:oidc.
type Provider struct {
	ID            LoginID     `arg:"id" default:"oidc"`
	Name          string      `arg:"name"`
	Issuer        string      `arg:"issuer,required"`
	ClientID      Line        `arg:"client_id,required"`
	ClientSecret  Line        `arg:"client_secret,required"`
	CA            Authorities `arg:"ca"`
	Scopes        []Line      `arg:"scopes"`
	GroupsClaim   string      `arg:"groups_claim"`
	AllowedGroups []Line      `arg:"allowed_groups"`
	UserInfo      bool        `arg:"user_info"`
	TrustEmail    bool        `arg:"trust_email"`
}

const (
	// staticConnector is dex's own id for dex:users.
	staticConnector      = "local"
	staticConnectorTaken = "is the id that dex gives to dex:users: choose another"
)

// Validate implements schema's hook.
func (o *Provider) Validate() error {
	var p keyProblems
	_, secure := plainURL(o.Issuer, "https")
	p.unless(o.ID != staticConnector, "id", staticConnectorTaken)
	p.unless(secure, "issuer", "must be a URL that starts with https://, with no user, query or fragment")
	p.unless(len(o.AllowedGroups) == 0 || o.GroupsClaim != "", "allowed_groups", "has no effect without groups_claim")
	p.unless(!slices.ContainsFunc(o.Scopes, func(scope Line) bool { return strings.Contains(string(scope), " ") }), "scopes", "must be a list, with one scope in each item")
	return p.Err()
}
