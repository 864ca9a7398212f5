package settings

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// The clients that dex always has.
const (
	// APIClient is the audience of the tokens that API servers accept.
	APIClient = "kubernetes"
	// CommandLineClient is public: it has no secret.
	CommandLineClient = "kubectl"
)

// Dex is the heading "dex".
type Dex struct {
	Enabled    bool         `arg:"enabled"`
	NodePort   uint16       `arg:"node_port,required"`
	Issuer     Issuer       `arg:"issuer"`
	AdminGroup LoginGroup   `arg:"admin_group"`
	LDAP       []Directory  `arg:"ldap"`
	OIDC       []Provider   `arg:"oidc"`
	Users      []StaticUser `arg:"users"`
	Clients    []Client     `arg:"clients"`
}

// StaticUser is an item of dex:users.
type StaticUser struct {
	Email        Email         `arg:"email,required"`
	PasswordHash PasswordHash  `arg:"password_hash,required"`
	Name         string        `arg:"name"`
	Groups       []LoginGroup  `arg:"groups"`
	Password     plainPassword `arg:"password"`
}

// Client is an item of dex:clients.
type Client struct {
	ID           LoginID       `arg:"id,required"`
	Name         string        `arg:"name"`
	RedirectURIs []RedirectURI `arg:"redirect_uris,required"`
}

// Validate implements schema's hook.
func (c *Client) Validate() error {
	var p keyProblems
	p.unless(c.ID != APIClient && c.ID != CommandLineClient, "id", "is that of one of hakube's own clients: choose another")
	p.unless(len(c.RedirectURIs) > 0, "redirect_uris", "must name at least one URL")
	return p.Err()
}

// keyProblems are what a Validate method finds.
type keyProblems struct{ schema.Problems }

func (p *keyProblems) unless(holds bool, key, message string) {
	if !holds {
		p.Problems = append(p.Problems, schema.Problem{Key: key, Message: message})
	}
}

func (s Settings) checkDex(pillar *value.Dict) (problems schema.Problems) {
	d := s.Dex
	connectors := repeats{pillar: pillar, field: "id"}
	for i, directory := range d.LDAP {
		connectors.see("dex:ldap", i, string(directory.ID))
	}
	for i, provider := range d.OIDC {
		connectors.see("dex:oidc", i, string(provider.ID))
	}
	users := repeats{pillar: pillar, field: "email"}
	for i, user := range d.Users {
		users.see("dex:users", i, strings.ToLower(string(user.Email))) // as dex compares them
	}
	clients := repeats{pillar: pillar, field: "id"}
	for i, client := range d.Clients {
		clients.see("dex:clients", i, string(client.ID))
	}
	problems = slices.Concat(connectors.problems, users.problems, clients.problems)
	if !d.Enabled {
		return problems
	}
	require := func(holds bool, key, message string) {
		if !holds {
			problems = append(problems, problemAt(pillar, key, message))
		}
	}
	require(len(d.LDAP)+len(d.OIDC)+len(d.Users) > 0, "dex:enabled", "needs a way to log in: set dex:ldap, dex:oidc or dex:users")
	ownRange, _ := value.Lookup(pillar, "kubernetes:extra_args:kube-apiserver:service-node-port-range", ":")
	require(d.NodePort >= 30000 && d.NodePort <= 32767 || d.NodePort > 0 && ownRange != nil, "dex:node_port", "must be a NodePort: from 30000 to 32767")
	kubernetes, err := version.ParseGeneric(string(s.Kubernetes.Version))
	require(err != nil || kubernetes.AtLeast(version.MajorMinor(1, 30)), "dex:enabled", "needs Kubernetes 1.30 or later")
	return problems
}

// repeats finds the items of lists that share a field which must set them apart.
type repeats struct {
	pillar   *value.Dict
	field    string
	first    map[string]string
	problems schema.Problems
}

func (r *repeats) see(list string, position int, text string) {
	key, at := list, Origin(r.pillar, list)
	item, _ := value.Lookup(r.pillar, list, ":")
	if items, ok := item.(*value.List); ok {
		key, at, item = list+":"+strconv.Itoa(position), items.Origin(position), items.Items[position]
	}
	if fields, ok := item.(*value.Dict); ok && fields.Origin(r.field).File != "" {
		at = fields.Origin(r.field)
	}
	if r.first == nil {
		r.first = map[string]string{}
	}
	if other, taken := r.first[text]; taken && text != "" {
		r.problems = append(r.problems, schema.Problem{
			At: value.Origin{File: at.File, Line: at.Line}, Key: key + ":" + r.field, Message: "is the same as that of " + other + ": give each its own",
		})
	} else {
		r.first[text] = key
	}
}

// OverridesLogin names a flag in a master's pillar that takes the place of hakube's
// authentication configuration, or gives "". states/kube-apiserver goes by the same rule.
func OverridesLogin(pillar *value.Dict) string {
	given, _ := value.Lookup(pillar, "kubernetes:extra_args:kube-apiserver", ":")
	flags, _ := given.(*value.Dict)
	for key, setting := range flags.All() {
		if name := value.Str(key); name == "authentication-config" || strings.HasPrefix(name, "oidc-") && setting != nil {
			return name
		}
	}
	return ""
}
