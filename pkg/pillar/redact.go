package pillar

import (
	"github.com/hakube/hakube/pkg/internal/secret"
	"github.com/hakube/hakube/pkg/value"
)

// Mask is what a Redactor leaves in place of a secret.
const Mask = secret.Mask

// Redactor masks secrets, with its methods Text, Value and Contains. Even a nil
// one masks passwords in URLs and PEM private keys. It is safe for concurrent use.
type Redactor = secret.Redactor

// NewRedactor returns a Redactor for the secrets in pillars: text and numbers at
// or under keys named like password, secret, token, credential, private or
// *_key (but not like token_file or public_key), and the passwords and private
// keys inside any value, and all that was decrypted. It also knows them as JSON,
// in base64, quoted and line by line. A secret under four bytes is masked only
// by Value, under its own key.
func NewRedactor(pillars ...*value.Dict) *Redactor { return secret.NewRedactor(pillars...) }
