package settings

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/value"
)

// The texts under the heading "dex". Their errors never quote the value.
type (
	// Issuer is an https URL, as typed, with no slash at its end.
	Issuer string
	// LoginID names a connector or a client. It is safe in a URL, and as a key of a Secret.
	LoginID string
	// LoginGroup is a group that a token may claim.
	LoginGroup string
	// Email is a user's name that a token may claim.
	Email string
	// PasswordHash is bcrypt, of a cost that dex takes.
	PasswordHash string
	// RedirectURI is where dex may send a browser back to.
	RedirectURI string
	// Authorities is the PEM text of certificates.
	Authorities string
	// Line is text that is not empty.
	Line string
	// Filter is an LDAP search filter.
	Filter string
	// Scope is "sub" or "one".
	Scope string
	// Attribute is the name of one in LDAP, or "DN".
	Attribute string

	plainPassword struct{}
)

var (
	issuerPathPattern = regexp.MustCompile(`^(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*$`)
	loginIDPattern    = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,62}$`)
	bcryptPattern     = regexp.MustCompile(`^\$2[aby]\$1[0-6]\$[./A-Za-z0-9]{53}$`)
	attributePattern  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9;.-]*$`)
)

func asTyped[T ~string](into *T, v value.Value, at value.Origin, want string, sound func(string) bool) error {
	return decodeText(into, v, at, want, func(text string) (T, bool) { return T(text), sound(text) })
}

func isLine(text string) bool {
	return strings.TrimSpace(text) != "" && !strings.ContainsFunc(text, unicode.IsControl)
}

// claimable is the rule of the API servers, in states/kube-apiserver/authentication.yaml.jinja.
func claimable(name string) bool {
	return isLine(name) && !strings.HasPrefix(name, "system:") && !strings.HasPrefix(name, "hakube:")
}

// UnmarshalValue implements schema.Unmarshaler.
func (x *Issuer) UnmarshalValue(v value.Value, at value.Origin) error {
	return asTyped(x, v, at, "https://HOST[:PORT][/PATH], with no slash at its end", func(text string) bool {
		u, ok := plainURL(text, "https")
		return ok && issuerPathPattern.MatchString(u.Path) && !strings.Contains(text, "%")
	})
}

// UnmarshalValue implements schema.Unmarshaler.
func (x *LoginID) UnmarshalValue(v value.Value, at value.Origin) error {
	return asTyped(x, v, at, `up to 63 small letters, digits and "._-"`, loginIDPattern.MatchString)
}

// UnmarshalValue implements schema.Unmarshaler.
func (x *LoginGroup) UnmarshalValue(v value.Value, at value.Origin) error {
	return asTyped(x, v, at, `a group's name that starts with neither "system:" nor "hakube:"`, claimable)
}

// UnmarshalValue implements schema.Unmarshaler.
func (x *Email) UnmarshalValue(v value.Value, at value.Origin) error {
	return asTyped(x, v, at, "an email address", func(text string) bool {
		local, domain, _ := strings.Cut(text, "@")
		return claimable(text) && local != "" && domain != "" && !strings.Contains(text, " ")
	})
}

// UnmarshalValue implements schema.Unmarshaler.
func (x *PasswordHash) UnmarshalValue(v value.Value, at value.Origin) error {
	return asTyped(x, v, at, `a bcrypt hash of cost 10 to 16, as "htpasswd -nBC 10 x" prints after the colon`, bcryptPattern.MatchString)
}

// UnmarshalValue implements schema.Unmarshaler.
func (*plainPassword) UnmarshalValue(value.Value, value.Origin) error {
	return errors.New("is never taken as it is: give password_hash in its place")
}

// UnmarshalValue implements schema.Unmarshaler.
func (x *RedirectURI) UnmarshalValue(v value.Value, at value.Origin) error {
	return asTyped(x, v, at, "a whole URL, with no fragment", func(text string) bool {
		u, err := url.Parse(text)
		return err == nil && u.Scheme != "" && u.Host+u.Path != "" && !strings.Contains(text, "#")
	})
}

// UnmarshalValue implements schema.Unmarshaler.
func (x *Authorities) UnmarshalValue(v value.Value, at value.Origin) error {
	return asTyped(x, v, at, "the text of one or more certificates in PEM", func(text string) bool {
		_, err := pki.ParseCertificates([]byte(text))
		return err == nil && !strings.Contains(text, "PRIVATE KEY")
	})
}

// UnmarshalValue implements schema.Unmarshaler.
func (x *Line) UnmarshalValue(v value.Value, at value.Origin) error {
	return asTyped(x, v, at, "one line of text", isLine)
}

// UnmarshalValue implements schema.Unmarshaler.
func (x *Filter) UnmarshalValue(v value.Value, at value.Origin) error {
	return asTyped(x, v, at, "one LDAP filter in parentheses, such as (objectClass=person)", func(text string) bool {
		// A parenthesis in a value is written \28 or \29, so the first must close at the end.
		depth := 0
		for i, c := range []byte(text) {
			if depth += map[byte]int{'(': 1, ')': -1}[c]; depth <= 0 {
				return depth == 0 && i > 1 && i == len(text)-1
			}
		}
		return false
	})
}

// UnmarshalValue implements schema.Unmarshaler.
func (x *Scope) UnmarshalValue(v value.Value, at value.Origin) error {
	return asTyped(x, v, at, "sub or one", func(text string) bool { return text == "sub" || text == "one" })
}

// UnmarshalValue implements schema.Unmarshaler.
func (x *Attribute) UnmarshalValue(v value.Value, at value.Origin) error {
	return asTyped(x, v, at, "the name of an LDAP attribute, or DN", attributePattern.MatchString)
}
