package ssh

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

// key is a line of authorized_keys.
type key struct{ options, kind, blob, comment string }

const kindPattern = `(?:sk-|webauthn-sk-)?(?:ssh|ecdsa|rsa-sha2)-[\w@.-]+`

var (
	kindSyntax = regexp.MustCompile(`^` + kindPattern + `$`)
	// Options may hold white space only within quotes.
	keySyntax = regexp.MustCompile(`^(?:((?:[^\s"#]|"(?:\\"|[^"\n])*")+)[ \t]+)??(` + kindPattern + `)[ \t]+([\w+/=]+)(?:[ \t]+(.*))?$`)
)

func parseKey(line string) (key, bool) {
	found := keySyntax.FindStringSubmatch(strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")))
	if found == nil {
		return key{}, false
	}
	return key{found[1], found[2], found[3], found[4]}, true
}

func (k key) String() string {
	return strings.TrimSpace(k.options + " " + k.kind + " " + k.blob + " " + k.comment)
}

// keyType is a type of key, or with "ecdsa" any of that family.
type keyType string

// UnmarshalValue also takes Salt's short names.
func (t *keyType) UnmarshalValue(v value.Value, _ value.Origin) error {
	name, _ := v.(string)
	*t = keyType(cmp.Or(map[string]string{
		"r": "ssh-rsa", "rsa": "ssh-rsa", "rsa-sha2-256": "ssh-rsa", "rsa-sha2-512": "ssh-rsa", "d": "ssh-dss", "dsa": "ssh-dss",
		"dss": "ssh-dss", "e": "ecdsa", "ed25519": "ssh-ed25519",
	}[name], name))
	if *t != "ecdsa" && !kindSyntax.MatchString(string(*t)) {
		return errors.New("must be a type of key, such as ssh-ed25519 or ssh-rsa")
	}
	return nil
}

func (t keyType) admits(kind string) bool {
	return t == "" || string(t) == kind || t == "ecdsa" && strings.HasPrefix(kind, "ecdsa-")
}

// kindOf gives the type to write before a key. sshd skips a line on which that is not the key's own.
func (t keyType) kindOf(blob string) (string, error) {
	data, err := base64.StdEncoding.DecodeString(blob)
	if err != nil || len(data) < 4 {
		return "", errors.New("the key is not a public key in base64")
	}
	size := min(uint64(binary.BigEndian.Uint32(data)), uint64(len(data)-4))
	switch own := string(data[4:][:size]); {
	case !kindSyntax.MatchString(own) && t == "ecdsa":
		return "ecdsa-sha2-nistp256", nil
	case !kindSyntax.MatchString(own):
		return cmp.Or(string(t), "ssh-rsa"), nil
	case !t.admits(own):
		return "", fmt.Errorf("the key is of the type %s, not %s", own, t)
	default:
		return own, nil
	}
}
