// Package secret finds the secrets in pillar and masks them in other text.
package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/hakube/hakube/pkg/value"
)

const (
	// Masking shorter text wherever it occurs would garble output, and give the
	// secret away by where the masks fall.
	minLength = 4
	// minLineLength is the same for one line of a longer secret.
	minLineLength = 8
)

var (
	wordStart  = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	separators = regexp.MustCompile(`[^a-z0-9]+`)
	secretName = regexp.MustCompile(`(password|passwd|passphrase|secret|token|credential)s?(_|$)|(^|_)(private|pass|psk|apikey|privatekey)(_|$)|_keys?$`)
	// Whatever secretName matches holds one of these, which are far quicker to look for.
	secretStems = []string{"pass", "secret", "token", "credential", "private", "psk", "key"}
	// These name something about a secret, or a key that is public.
	harmlessName = regexp.MustCompile(`(^|_)(public|pub|authorized)_keys?$|_(file|path|dir|name|ttl|url|ip|address|network|cidr|interface|registry)$`)
	urlPassword  = regexp.MustCompile(`://[^\s/:@]*:([^\s/"]+)@`)
	privateKey   = regexp.MustCompile(`-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|\z)`)
)

// TooShort tells whether a secret cannot be masked within other text.
func TooShort(text string) bool { return len(strings.TrimSpace(text)) < minLength }

// isSecretName reads adminPassword, admin-password and ADMIN_PASSWORD alike.
func isSecretName(key value.Value) bool {
	name, _ := key.(string)
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		name = separators.ReplaceAllString(strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2")), "_")
	}
	mayBe := slices.ContainsFunc(secretStems, func(stem string) bool { return strings.Contains(name, stem) })
	return mayBe && secretName.MatchString(name) && !harmlessName.MatchString(name)
}

// finder gathers every spelling of the secrets that it is shown.
type finder struct {
	forms map[string]bool
	short map[entry]bool // secrets under minLength
}

type entry struct{ key, text string }

type position struct {
	key, typed string
	secret     bool
	depth      int
}

func (f finder) walk(v value.Value, p position) {
	if p.depth > value.MaxDepth {
		return
	}
	switch v := v.(type) {
	case *value.Dict:
		for key, item := range v.All() {
			f.walk(item, position{value.Str(key), v.Origin(key).Text, p.secret || isSecretName(key), p.depth + 1})
		}
	case *value.List:
		for i := range v.Len() {
			f.walk(v.Items[i], position{p.key, v.Origin(i).Text, p.secret, p.depth + 1})
		}
	case string, int64, float64:
		text := value.Str(v)
		f.addEmbedded(text)
		decrypted := decryptedParts(text, p.typed)
		if !p.secret && decrypted == nil || text == "" {
			return
		}
		for _, part := range decrypted {
			f.add(part)
		}
		if p.secret {
			f.add(text)
		}
		if p.typed != text && decrypted == nil {
			f.add(p.typed)
		}
		if TooShort(text) {
			f.short[entry{p.key, text}] = true
		}
	}
}

func (f finder) addEmbedded(text string) {
	for _, found := range urlPassword.FindAllStringSubmatch(text, -1) {
		f.add(found[1])
		if decoded, err := url.PathUnescape(found[1]); err == nil {
			f.add(decoded)
		}
	}
	if privateKey.MatchString(text) {
		f.add(text)
	}
}

func (f finder) add(whole string) {
	text := strings.TrimSpace(whole)
	if len(text) < minLength {
		return
	}
	ours, _ := value.ToJSON(text)     // a string always encodes
	standard, _ := json.Marshal(text) // likewise
	for _, quoted := range []string{string(ours), string(standard), asciiJSON(string(ours)), value.Repr(text)} {
		f.forms[quoted[1:len(quoted)-1]] = true
	}
	for _, form := range []string{text, url.QueryEscape(text), strings.ReplaceAll(text, "'", "''"), strings.ReplaceAll(text, "'", `'"'"'`)} {
		f.forms[form] = true
	}
	f.addBase64(text)
	f.addBase64(whole)
	for line := range strings.Lines(text) {
		// A PEM boundary is common to every key and certificate.
		if line = strings.TrimSpace(line); len(line) >= minLineLength && !strings.HasPrefix(line, "-----") {
			f.forms[line] = true
		}
	}
}

// addBase64 also adds what the secret encodes to inside longer text, such as
// "user:password": one form for each of the three alignments.
func (f finder) addBase64(text string) {
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding} {
		f.forms[encoding.EncodeToString([]byte(text))] = true
		for skip := range 3 {
			if inner := text[skip:]; len(inner) >= 6 {
				f.forms[encoding.EncodeToString([]byte(inner[:len(inner)/3*3]))] = true
			}
		}
	}
}

// asciiJSON escapes what is not ASCII, as the json filter does.
func asciiJSON(encoded string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(encoded)) {
		if unit < utf8.RuneSelf {
			out = append(out, byte(unit))
		} else {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return string(out)
}
