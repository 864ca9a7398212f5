package registries

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// Config is the key "registries", resolved.
type Config struct {
	// Namespaces are sorted by name.
	Namespaces []Namespace
	// Logins are by URL.Host.
	Logins map[string]Login
}

// Namespace says where to get the images whose names start with Name.
type Namespace struct {
	Name    string
	Server  Endpoint
	Mirrors []Endpoint
	// Implied tells that no entry names it: it only shares another's certificate.
	Implied bool
}

// Endpoint is a server, with the PEM text of the authorities to trust beside the system's.
type Endpoint struct {
	URL
	Cert string
}

// Login is a user's name and password.
type Login struct{ Username, Password string }

// FromPillar reads the key of a whole pillar.
func FromPillar(pillar *value.Dict) (Config, error) {
	var keys struct {
		Config Config      `arg:"registries"`
		Others *value.Dict `arg:",extra"`
	}
	err := schema.Decode(pillar, &keys)
	return keys.Config, err
}

// UnmarshalValue implements schema.Unmarshaler. It reports every problem of
// every entry, and then leaves c empty.
func (c *Config) UnmarshalValue(v value.Value, at value.Origin) error {
	var r reader
	entries := r.list(v, "", at)
	var all []*entry
	for _, e := range entries {
		all = append(append(all, e), e.mirrors...)
	}
	config := Config{Namespaces: r.namespaces(entries, certsOf(slices.Concat(entries, all))), Logins: r.logins(all)}
	if len(r.problems) == 0 {
		*c = config
	}
	return r.problems.Err()
}

// certs holds the first certificate that is given for each host.
type certs map[string]certificate

func certsOf(entries []*entry) certs {
	found := certs{}
	for _, e := range entries {
		found[e.URL.Host] = cmp.Or(found[e.URL.Host], e.Cert)
	}
	return found
}

func (c certs) endpoint(e *entry) Endpoint {
	if e.URL.Scheme != "https" {
		return Endpoint{URL: e.URL}
	}
	return Endpoint{e.URL, string(cmp.Or(e.Cert, c[e.URL.Host], c[twin(e.URL.Host)]))}
}

func (r *reader) namespaces(entries []*entry, known certs) []Namespace {
	found, owners := map[string]Namespace{}, map[string]*entry{}
	for _, e := range entries {
		server, mirrors := known.endpoint(e), r.mirrors(e, known)
		// Any other path is the start of images' names, which containerd adds itself.
		if !strings.HasSuffix(server.Path, "/v2") {
			server.Path = ""
		}
		for _, name := range e.URL.names() {
			if first := owners[name]; first != nil {
				r.report(e, "url", "is %s, as is registries:%s; an entry holds for a whole host, whatever its scheme and path: make one of the two", name, first.key)
				break
			}
			found[name], owners[name] = Namespace{Name: name, Server: server, Mirrors: mirrors}, e
		}
		if other := twin(e.URL.Host); other != "" && server.Cert != "" && owners[other] == nil {
			found[other] = Namespace{Name: other, Server: Endpoint{URL{Scheme: "https", Host: other}, server.Cert}, Implied: true}
		}
	}
	return slices.SortedFunc(maps.Values(found), func(a, b Namespace) int { return strings.Compare(a.Name, b.Name) })
}

func (r *reader) mirrors(of *entry, known certs) (mirrors []Endpoint) {
	seen := map[string]*entry{}
	for _, m := range of.mirrors {
		if first := seen[m.URL.String()]; first != nil {
			r.report(m, "url", "is the same mirror as registries:%s: remove one", first.key)
		}
		seen[m.URL.String()], mirrors = m, append(mirrors, known.endpoint(m))
	}
	return mirrors
}

func (r *reader) logins(entries []*entry) map[string]Login {
	logins, owners := map[string]Login{}, map[string]*entry{}
	for _, e := range entries {
		if e.Username == "" || e.Password == "" {
			continue
		}
		host, login := e.URL.Host, Login{string(e.Username), string(e.Password)}
		if first := owners[host]; first == nil {
			logins[host], owners[host] = login, e
		} else if login != logins[host] {
			r.report(e, "username", "or the password differs from that of registries:%s, but containerd keeps one login for %s", first.key, host)
		}
	}
	// containerd knows a login by its host alone.
	for _, e := range entries {
		if owner := owners[e.URL.Host]; owner != nil && e.URL.Scheme == "http" && owner.URL.Scheme == "https" {
			r.report(e, "url", "would get the password of registries:%s with no TLS: use https://", owner.key)
		}
	}
	return logins
}
