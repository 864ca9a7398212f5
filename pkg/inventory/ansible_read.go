package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hakube/hakube/pkg/inventory/internal/ansible"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// sightings has each variable that some node sees, and whether it was used.
type sightings map[schema.Problem]bool

func (s sightings) unused() (ignored schema.Problems) {
	for variable, used := range s {
		if !used {
			variable.Message = "nothing was taken from this variable"
			ignored = append(ignored, variable)
		}
	}
	return ignored
}

// reader reads one host's variables, and keeps its first error.
type reader struct {
	host *ansible.Host
	vars ansible.Vars
	seen sightings
	// asked has the variables that were looked for.
	asked []string
	err   error
}

func (s sightings) reader(host *ansible.Host) *reader {
	r := &reader{host: host, vars: host.Vars(), seen: s}
	for name := range r.vars.All() {
		variable := r.sighting(value.Str(name))
		if !s[variable] {
			s[variable] = false
		}
	}
	return r
}

func (r *reader) sighting(name string) schema.Problem {
	return schema.Problem{At: place(r.vars.Origin(name)), Key: name}
}

func (r *reader) fail(err error) { r.err = cmp.Or(r.err, err) }

// first gives the first of some variables, or paths such as "a.b", that is neither null nor empty.
func (r *reader) first(paths ...string) (path string, _ value.Value) {
	for _, path := range paths {
		name, inner, nested := strings.Cut(path, ".")
		r.asked = append(r.asked, name)
		given, err := r.vars.Resolve(name, func(used string) { r.seen[r.sighting(used)] = true })
		r.fail(err)
		if dict, isDict := given.(*value.Dict); nested && isDict {
			given, _ = dict.Get(inner)
			r.checkKeys(name, dict, inner)
		} else if nested && given != nil && given != "" {
			r.fail(r.vars.Problem(name, "must be a mapping with "+inner))
			given = nil
		}
		if given != nil && given != "" {
			return path, given
		}
	}
	return "", nil
}

// checkKeys notes which keys of a mapping are used, and refuses the wanted one in another letter case.
func (r *reader) checkKeys(name string, dict *value.Dict, wanted string) {
	for key := range dict.All() {
		inner := r.sighting(name)
		inner.Key += "." + value.Str(key)
		r.seen[inner] = r.seen[inner] || key == wanted
		if key != wanted && strings.EqualFold(value.Str(key), wanted) {
			r.fail(r.vars.Problem(name, fmt.Sprintf("has the key %s; did you mean %q?", key, wanted)))
		}
	}
}

// word refuses what is surely not meant as part of a name: Ansible takes a comment after a value under [GROUP:vars] as text.
func (r *reader) word(path string, given value.Value) string {
	text, isText := given.(string)
	if given != nil && !isText {
		r.fail(r.vars.Problem(path, "must be text, not "+value.Kind(given)))
	} else if strings.ContainsFunc(text, func(c rune) bool { return c <= ' ' || c >= unicode.MaxASCII || strings.ContainsRune("#;,\"'`", c) }) {
		r.fail(r.vars.Problem(path, "must be one word of ASCII; look for a comment, a comma or curly quotes beside it"))
	}
	return text
}

func (r *reader) text(paths ...string) string { return r.word(r.first(paths...)) }

func (r *reader) port(paths ...string) uint16 {
	path, given := r.first(paths...)
	n, err := strconv.ParseUint(r.word(path, given), 10, 16)
	if given != nil && (err != nil || n == 0) {
		r.fail(r.vars.Problem(path, "must be a port from 1 to 65535"))
	}
	return uint16(n)
}

func (r *reader) flag(unset bool, paths ...string) bool {
	path, given := r.first(paths...)
	switch strings.ToLower(r.word(path, given)) {
	case "":
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	default:
		r.fail(r.vars.Problem(path, "must be true or false"))
	}
	return unset
}

// checkSpelling refuses a variable that is one of ours in another letter case, which Ansible too passes over.
func (r *reader) checkSpelling() {
	for key := range r.vars.All() {
		name := value.Str(key)
		if lower := strings.ToLower(name); lower != name && slices.Contains(r.asked, lower) {
			r.fail(r.vars.Problem(name, fmt.Sprintf("has no effect; did you mean %q?", lower)))
		}
	}
}
