package source

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

var hashes = map[string]func() hash.Hash{
	"md5": md5.New, "sha1": sha1.New, "sha224": sha256.New224, "sha256": sha256.New,
	"sha384": sha512.New384, "sha512": sha512.New,
}

// Checksum is a source_hash. The zero value is unset.
type Checksum struct {
	hash func() hash.Hash
	sum  []byte
	// list is the URL of a file that holds the checksum.
	list string
}

// UnmarshalValue reads ALGORITHM=HEX, or HEX, whose length tells the algorithm, or the URL of a file of checksums.
func (c *Checksum) UnmarshalValue(v value.Value, at value.Origin) error {
	text, ok := value.AsTyped(v, at)
	if text = strings.TrimSpace(text); ok && text == "" {
		return nil
	}
	if checkURL(text) == nil {
		c.list = text
	} else if *c = parseChecksum(text); !c.IsSet() {
		return errors.New("must be a checksum such as sha256=HEX, or the URL of a file of checksums")
	}
	return nil
}

func parseChecksum(text string) Checksum {
	algorithm, digits, named := strings.Cut(strings.ToLower(text), "=")
	if !named {
		digits = algorithm
	}
	if sum, err := hex.DecodeString(digits); err == nil {
		for name, newHash := range hashes {
			if newHash().Size() == len(sum) && (!named || name == algorithm) {
				return Checksum{hash: newHash, sum: sum}
			}
		}
	}
	return Checksum{}
}

// NewHash returns the hash of that name, such as sha256.
func NewHash(name string) (hash.Hash, error) {
	if newHash, ok := hashes[name]; ok {
		return newHash(), nil
	}
	return nil, errors.New("the hash must be md5, sha1, sha224, sha256, sha384 or sha512")
}

// IsSet reports whether a checksum was given.
func (c Checksum) IsSet() bool { return c.hash != nil || c.list != "" }

// Matches reports whether the checksum itself was given, and is that of data.
func (c Checksum) Matches(data []byte) bool { return c.hash != nil && bytes.Equal(c.of(data), c.sum) }

// Expects reports whether data is known to be the source's content, without reading the source.
func (a *Args) Expects(ctx context.Context, env *state.Env, data []byte) bool {
	if len(a.Source) == 0 {
		return false
	}
	sum, err := a.checksum(ctx, env, a.Source[0])
	return err == nil && sum.Matches(data)
}

func (a *Args) verify(ctx context.Context, env *state.Env, content Content) error {
	sum, err := a.checksum(ctx, env, content.URL)
	if err == nil && sum.IsSet() && !sum.Matches(content.Data) {
		err = fmt.Errorf("source %s does not match source_hash: its hash is %x", content.URL, sum.of(content.Data))
	}
	return err
}

// checksum returns what source must hash to.
func (a *Args) checksum(ctx context.Context, env *state.Env, source string) (Checksum, error) {
	if a.Hash.list == "" {
		return a.Hash, nil
	}
	list, err := a.read(ctx, env, a.Hash.list)
	if err != nil {
		return Checksum{}, fmt.Errorf("source_hash %s: %w", a.Hash.list, err)
	}
	source, _, _ = strings.Cut(source, "?")
	names := []string{a.HashName, source}
	if env.State != nil {
		names = []string{a.HashName, env.State.Name, source}
	}
	sum := findChecksum(string(list.Data), names)
	if !sum.IsSet() {
		return sum, fmt.Errorf("source_hash %s holds no checksum for %s; see source_hash_name", a.Hash.list, path.Base(source))
	}
	return sum, nil
}

// findChecksum reads what sha256sum and its kin write, in GNU's or BSD's form. It returns the checksum of the first
// name that has one, or else the only one in the list.
func findChecksum(list string, names []string) Checksum {
	var all []Checksum
	byName := map[string]Checksum{}
	for line := range strings.Lines(list) {
		words := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("*()=:\ufeff", r) })
		at := slices.IndexFunc(words, func(word string) bool { return parseChecksum(word).IsSet() })
		if at < 0 {
			continue
		}
		all = append(all, parseChecksum(words[at]))
		for _, word := range words {
			for _, name := range []string{word, path.Base(word)} {
				if !byName[name].IsSet() {
					byName[name] = all[len(all)-1]
				}
			}
		}
	}
	for _, name := range names {
		for _, key := range []string{name, path.Base(name)} {
			if name != "" && byName[key].IsSet() {
				return byName[key]
			}
		}
	}
	if len(all) == 1 {
		return all[0]
	}
	return Checksum{}
}

func (c Checksum) of(data []byte) []byte {
	h := c.hash()
	_, _ = h.Write(data)
	return h.Sum(nil)
}
