package ssh

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

// hostLine is a line of known_hosts. Its key's options are the hosts, with commas between them.
type hostLine struct{ key }

// parseHostLine passes over the lines marked @cert-authority and @revoked, which no state changes.
func parseHostLine(line string) (hostLine, bool) {
	k, ok := parseKey(line)
	return hostLine{k}, ok && k.options != "" && k.options[0] != '@'
}

func hashHost(host string, salt []byte) string {
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(host))
	return "|1|" + base64.StdEncoding.EncodeToString(salt) + "|" + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func newHostLine(host string, hashed bool, k key) hostLine {
	if hashed {
		salt := make([]byte, sha1.Size)
		_, _ = rand.Read(salt) // never fails
		host = hashHost(host, salt)
	}
	return hostLine{key{options: host, kind: k.kind, blob: k.blob}}
}

// without takes a host off the line. A pattern that covers it does not count as naming it.
func (l hostLine) without(host string) (rest hostLine, named bool) {
	all := strings.Split(l.options, ",")
	others := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		if fields := strings.Split(name, "|"); len(fields) == 4 {
			salt, err := base64.StdEncoding.DecodeString(fields[2])
			return err == nil && hashHost(host, salt) == name
		}
		return strings.EqualFold(name, host)
	})
	l.options = strings.Join(others, ",")
	return l, len(others) < len(all)
}

// forget takes a host off the lines whose key is chosen, and gives those keys.
func forget(lines []string, host string, chosen func(key) bool) (kept []string, removed []key) {
	for _, text := range lines {
		line, ok := parseHostLine(text)
		rest, named := line.without(host)
		if !ok || !named || !chosen(line.key) {
			kept = append(kept, text)
			continue
		}
		if removed = append(removed, line.key); rest.options != "" {
			kept = append(kept, rest.String())
		}
	}
	return kept, removed
}

type hashType string

var hashes = map[hashType]func() hash.Hash{"md5": md5.New, "sha1": sha1.New, "sha256": sha256.New, "sha512": sha512.New}

// UnmarshalValue takes any letter case.
func (t *hashType) UnmarshalValue(v value.Value, _ value.Origin) error {
	if *t = hashType(strings.ToLower(value.Str(v))); hashes[*t] == nil {
		return errors.New("must be md5, sha1, sha256 or sha512")
	}
	return nil
}

func (t hashType) sum(k key) []byte {
	data, _ := base64.StdEncoding.DecodeString(k.blob) // what is not base64 matches no real fingerprint
	h := hashes[t]()
	h.Write(data)
	return h.Sum(nil)
}

// fingerprint is in Salt's form.
func (t hashType) fingerprint(k key) string {
	return strings.ReplaceAll(fmt.Sprintf("% x", t.sum(k)), " ", ":")
}
