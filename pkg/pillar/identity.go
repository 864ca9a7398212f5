package pillar

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"filippo.io/age"
	"filippo.io/age/armor"
)

const (
	// IdentityVariable names the file of secret keys for a pillar that is rendered with no master.
	IdentityVariable = "HK_AGE_IDENTITY"
	// MaxSecret is the size of the largest value that can be encrypted, in bytes.
	MaxSecret = 1 << 20
)

var errNoIdentity = errors.New("the value is encrypted, and there is no key: set " + IdentityVariable + " to the file of an age identity")

// ReadIdentities reads a file that age-keygen wrote. Its error never quotes the file.
func ReadIdentities(path string) ([]age.Identity, error) {
	if strings.Contains(strings.ToUpper(path), "AGE-SECRET-KEY-") {
		return nil, errors.New("give the name of the key's file, not the key")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	identities, err := age.ParseIdentities(file)
	if err != nil {
		return nil, fmt.Errorf(`%s is not a secret key of age: name a file that "age-keygen" wrote`, path)
	}
	return identities, nil
}

func identitiesFromEnvironment() ([]age.Identity, error) {
	path := os.Getenv(IdentityVariable)
	if path == "" {
		return nil, errNoIdentity
	}
	identities, err := ReadIdentities(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", IdentityVariable, err)
	}
	return identities, nil
}

// Encrypt gives text in armor, for the holder of any of publicKeys to decrypt.
// Its error never quotes a key, since one that is wrong may be a secret one.
func Encrypt(text []byte, publicKeys []string) (string, error) {
	if err := checkPlaintext(text); err != nil {
		return "", err
	}
	var recipients []age.Recipient
	for i, key := range publicKeys {
		parsed, err := age.ParseRecipients(strings.NewReader(strings.TrimSpace(key)))
		if err != nil {
			return "", fmt.Errorf(`recipient %d is not a public key of age, which starts with "age1"`, i+1)
		}
		recipients = append(recipients, parsed...)
	}
	var out strings.Builder
	armored := armor.NewWriter(&out)
	sealed, err := age.Encrypt(armored, recipients...)
	if err != nil {
		return "", fmt.Errorf("the recipients cannot be used: %w", err)
	}
	_, err = sealed.Write(text)
	err = errors.Join(err, sealed.Close(), armored.Close())
	return out.String(), err
}

func decrypt(ciphertext []byte, identities []age.Identity) (string, error) {
	opened, err := age.Decrypt(bytes.NewReader(ciphertext), identities...)
	if _, foreign := errors.AsType[*age.NoIdentityMatchError](err); foreign {
		return "", errors.New(`the value is encrypted for another key, or is damaged: encrypt it again with "hkmaster secret encrypt", or give the identity that opens it`)
	} else if err != nil {
		return "", errDamaged
	}
	text, err := io.ReadAll(io.LimitReader(opened, MaxSecret+1))
	if err != nil {
		return "", errDamaged
	}
	return string(text), checkPlaintext(text)
}

func checkPlaintext(text []byte) error {
	switch {
	case len(text) > MaxSecret:
		return fmt.Errorf("the secret is larger than %d MiB", MaxSecret>>20)
	case !utf8.Valid(text):
		return errors.New("the secret is not UTF-8 text: encrypt its base64")
	case LooksEncrypted(string(text)):
		return errors.New("the secret is itself a ciphertext: encrypt the plain text, once")
	}
	return nil
}
