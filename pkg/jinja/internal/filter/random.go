package filter

import (
	secure "crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strconv"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
	"github.com/hakube/hakube/pkg/value"
)

// generator gives the same numbers for the same seed, and for None numbers that cannot be foretold.
func generator(c *py.Call, seed Value) *rand.Rand {
	c.Step(20)
	text := secure.Text()
	if seed != nil {
		text = c.Str(seed)
	}
	return rand.New(rand.NewChaCha8(sha256.Sum256([]byte(text)))) //nolint:gosec // ChaCha8 is a secure generator
}

func randomItem(c *py.Call, v Value) Value {
	items := c.Items(v)
	if len(items) == 0 {
		return noItem(c)
	}
	return items[generator(c, nil).IntN(len(items))]
}

func shuffled(c *py.Call, v Value) []Value {
	items := c.Items(v)
	generator(c, c.ArgOr("seed", nil)).Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func randomShuffle(c *py.Call, v Value) Value { return value.NewList(shuffled(c, v)...) }

func randomSample(c *py.Call, v Value) Value {
	size := c.Int("size")
	items := shuffled(c, v)
	if size < 0 || size > len(items) {
		c.Fail("size is negative, or larger than the list")
	}
	return value.NewList(items[:size]...)
}

func randomText(c *py.Call, v Value) Value {
	size := max(c.AsInt("size", v), 0)
	c.Reserve(size)
	data := make([]byte, size)
	_, _ = secure.Read(data) // It never fails.
	return base64.StdEncoding.EncodeToString(data)[:size]
}

// randomHash hashes a number between 0 and v.
func randomHash(c *py.Call, v Value) Value {
	limit, ok := py.AsInt(v)
	newHash := hashes[c.TextOr("hash_type", "md5")]
	if !ok || limit < 0 || newHash == nil {
		c.Fail("needs a positive integer, and the hash_type md5, sha1, sha256 or sha512")
	}
	return digest(newHash)(c, strconv.FormatUint(generator(c, nil).Uint64N(uint64(limit)+1), 10))
}

func randomMAC(c *py.Call, v Value) Value {
	g := generator(c, nil)
	return fmt.Sprintf("%s:%02X:%02X:%02X", c.Str(v), g.IntN(256), g.IntN(256), g.IntN(256))
}
