// Package registries reads the pillar key "registries", alike on the master,
// which checks it, and on the minion, which tells containerd of it.
package registries

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// entry is a registry or a mirror.
type entry struct {
	URL      URL         `arg:"url,required"`
	Cert     certificate `arg:"cert"`
	Username literal     `arg:"username"`
	Password literal     `arg:"password"`
	Mirrors  value.Value `arg:"mirrors"`

	// key is its place in the list, as in "0:mirrors:1".
	key   string
	given *value.Dict
	// mirrors are in the order in which they are tried, each after its own.
	mirrors []*entry
}

type (
	// certificate is PEM text in one spelling.
	certificate string
	// literal is text that reaches a minion as it was typed.
	literal string
)

// UnmarshalValue implements schema.Unmarshaler.
func (c *certificate) UnmarshalValue(v value.Value, _ value.Origin) error {
	text, _ := v.(string)
	if strings.Contains(text, "PRIVATE KEY") {
		return errors.New("holds a private key: give only the certificate of the registry's authority")
	}
	certs, err := pki.ParseCertificates([]byte(strings.TrimLeft(text, "\ufeff \t")))
	// A damaged block is passed over in silence.
	if err != nil || len(certs) != strings.Count(text, "-----BEGIN") {
		return errors.New("must be the text of one or more certificates in PEM, after a | that keeps their lines")
	}
	*c = certificate(pki.EncodeCertificates(certs...))
	return nil
}

// UnmarshalValue implements schema.Unmarshaler.
func (l *literal) UnmarshalValue(v value.Value, at value.Origin) error {
	typed, ok := value.AsTyped(v, at)
	switch {
	case !ok:
		return errors.New("must be text, not " + value.Kind(v))
	case typed != value.Str(v):
		return errors.New("is changed by YAML from how it was typed: put it in quotes")
	case typed == "None" && at.Line > 0 && !at.Quoted:
		return errors.New("is a null as Jinja prints it: write null, or use the filter json")
	}
	*l = literal(typed)
	return nil
}

// Validate applies the rules between an entry's keys.
func (e *entry) Validate() error {
	var problems schema.Problems
	require := func(holds bool, key, message string) {
		if !holds {
			problems = append(problems, schema.Problem{Key: key, Message: message})
		}
	}
	require(e.Password != "" || e.Username == "", "password", "is required with a username")
	require(e.Username != "" || e.Password == "", "username", "is required with a password")
	require(!strings.ContainsAny(string(e.Username), ":\r\n"), "username", "must be one line with no colon, which HTTP takes for its end")
	require(e.Cert == "" || e.URL.Scheme == "https", "cert", "is of no use with http://: remove one of the two")
	return problems.Err()
}

// reader gathers the problems of every entry.
type reader struct{ problems schema.Problems }

func join(keys ...string) string { return strings.Trim(strings.Join(keys, ":"), ":") }

func (r *reader) report(e *entry, key, format string, args ...any) {
	at := e.given.Origin(key)
	r.problems = append(r.problems, schema.Problem{At: value.Origin{File: at.File, Line: at.Line}, Key: join(e.key, key), Message: fmt.Sprintf(format, args...)})
}

// list gives the entries whose URL is sound.
func (r *reader) list(v value.Value, key string, at value.Origin) (entries []*entry) {
	items, ok := v.(*value.List)
	if !ok {
		if items = value.NewList(); v != nil {
			items.AppendAt(v, at)
		}
	}
	for i, item := range items.Items {
		if e := r.entry(item, join(key, strconv.Itoa(i)), items.Origin(i)); e.URL.Host != "" {
			entries = append(entries, e)
		}
	}
	return entries
}

// entry takes text as the URL alone.
func (r *reader) entry(v value.Value, key string, at value.Origin) *entry {
	e := &entry{key: key}
	var found schema.Problems
	switch v := v.(type) {
	case *value.Dict:
		e.given = v
	case string:
		e.given = value.NewDict()
		e.given.SetAt("url", v, at)
	default:
		found = schema.Problems{{Message: "must be a URL, or a mapping with the key url, not " + value.Kind(v)}}
	}
	if e.given != nil {
		errors.As(schema.Decode(e.given, e), &found) // its errors are all Problems
	}
	for _, problem := range found {
		if problem.At.File == "" {
			problem.At = value.Origin{File: at.File, Line: at.Line}
		}
		problem.Key = join(key, problem.Key)
		r.problems = append(r.problems, problem)
	}
	for _, mirror := range r.list(e.Mirrors, join(key, "mirrors"), e.given.Origin("mirrors")) {
		e.mirrors = append(append(e.mirrors, mirror.mirrors...), mirror)
	}
	return e
}
