package filter

import (
	"crypto/hmac"
	"crypto/md5"  //nolint:gosec // Salt's md5 filter
	"crypto/sha1" //nolint:gosec // Salt's sha1 and uuid filters
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"

	"github.com/hakube/hakube/pkg/jinja/internal/py"
)

var hashes = map[string]func() hash.Hash{"md5": md5.New, "sha1": sha1.New, "sha256": sha256.New, "sha512": sha512.New}

// uuidNamespace is Salt's, so that a name keeps its UUID.
const uuidNamespace = "\x91\x63\x3e\xbf\x1c\x86\x5e\x33\x93\x5a\x28\x06\x1f\x4b\x48\x0e"

func hashOf(h hash.Hash, text string) []byte {
	h.Write([]byte(text))
	return h.Sum(nil)
}

func digest(newHash func() hash.Hash) filter {
	return onText(func(s string) string { return hex.EncodeToString(hashOf(newHash(), s)) })
}

// nameUUID makes a UUID of version 5.
func nameUUID(name string) string {
	id := hashOf(hashes["sha1"](), uuidNamespace+name)
	id[6], id[8] = id[6]&0x0f|0x50, id[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:16])
}

func signature(c *py.Call, v Value) []byte {
	c.Step(10)
	return hashOf(hmac.New(sha256.New, []byte(c.Text("shared_secret"))), c.Str(v))
}

func hmacCompute(c *py.Call, v Value) Value { return hex.EncodeToString(signature(c, v)) }

func hmacVerify(c *py.Call, v Value) Value {
	want := base64.StdEncoding.EncodeToString(signature(c, v))
	return hmac.Equal([]byte(want), []byte(c.Text("challenge_hmac")))
}

func base64Encode(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func base64Decode(c *py.Call, v Value) Value {
	decoded, err := base64.StdEncoding.DecodeString(c.Str(v))
	if err != nil {
		c.Fail("the text is not base64")
	}
	return string(decoded)
}
