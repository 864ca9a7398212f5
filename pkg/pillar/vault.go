package pillar

import (
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync"

	"filippo.io/age"

	"github.com/hakube/hakube/pkg/internal/secret"
)

// Vault decrypts the values that an operator encrypted, and no others.
//
// Before a file is rendered, each ciphertext in it gives way to a stand-in: text
// of the same shape, but random. Only stand-ins are decrypted afterwards. So a
// ciphertext that a minion has copied from the operator's repository into a
// grain stays shut.
//
// A Vault keeps what it has read and decrypted, and so serves one state of a
// pillar tree. It is safe for concurrent use.
type Vault struct {
	open func(ciphertext []byte) (string, error)

	mu sync.Mutex
	// disguised holds texts with their stand-ins, and sealed the ciphertext of each stand-in.
	disguised map[disguiseKey]string
	sealed    map[string]*ciphertext
}

type disguiseKey struct {
	text string
	// spare asks for other stand-ins than the usual ones.
	spare bool
}

type ciphertext struct {
	body  string
	plain func() (string, error)
}

// NewVault decrypts with any of identities.
func NewVault(identities []age.Identity) *Vault {
	return vaultWith(func() ([]age.Identity, error) { return identities, nil })
}

// Keyless checks what can be checked with no key, and gives Mask for every secret.
func Keyless() *Vault { return newVault(func([]byte) (string, error) { return Mask, nil }) }

func vaultWith(load func() ([]age.Identity, error)) *Vault {
	load = sync.OnceValues(load)
	return newVault(func(data []byte) (string, error) {
		identities, err := load()
		if err != nil {
			return "", err
		}
		return decrypt(data, identities)
	})
}

func newVault(open func([]byte) (string, error)) *Vault {
	return &Vault{open: open, disguised: map[disguiseKey]string{}, sealed: map[string]*ciphertext{}}
}

// disguise puts stand-ins into text that an operator wrote. Its lines stay where they are.
func (v *Vault) disguise(text string, spare bool) string {
	v.mu.Lock()
	defer v.mu.Unlock()
	key := disguiseKey{text, spare}
	if _, known := v.disguised[key]; !known {
		v.disguised[key] = armorPattern.ReplaceAllStringFunc(text, v.standIn)
	}
	return v.disguised[key]
}

func (v *Vault) standIn(armored string) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	out, noise := []byte(armored), make([]byte, len(armored))
	_, _ = rand.Read(noise) // never fails
	for i := len(armorBegin); i < len(out)-len(armorEnd); i++ {
		if out[i-1] != '\\' && strings.IndexByte(alphabet, out[i]) >= 0 {
			out[i] = alphabet[noise[i]%64]
		}
	}
	body := bodyOf(armored)
	v.sealed[bodyOf(string(out))] = &ciphertext{body, sync.OnceValues(func() (string, error) {
		data, err := unarmor(body)
		if err != nil {
			return "", err
		}
		return v.open(data)
	})}
	return string(out)
}

// ciphertexts gives those that the stand-ins in text stand for, and the text
// around them: one piece more than there are ciphertexts.
func (v *Vault) ciphertexts(text string) (found []*ciphertext, around []string, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	done := 0
	for _, span := range armorPattern.FindAllStringIndex(text, -1) {
		sealed := v.sealed[bodyOf(text[span[0]:span[1]])]
		if sealed == nil {
			return nil, nil, errors.New("the encrypted value is not typed in a pillar file: one from a grain, or one that a template builds, is never decrypted")
		}
		found, around, done = append(found, sealed), append(around, text[done:span[0]]), span[1]
	}
	around = append(around, text[done:])
	for _, piece := range around {
		if strings.Contains(piece, pgpBegin) {
			return nil, nil, errors.New(fromGPG)
		} else if LooksEncrypted(piece) {
			return nil, nil, errDamaged
		}
	}
	return found, around, nil
}

// reveal gives text decrypted, and the secrets that it holds. A ciphertext that
// stands alone loses the blanks around it, such as the line break that ends a block.
func (v *Vault) reveal(text string) (revealed string, secrets []string, _ error) {
	found, around, err := v.ciphertexts(text)
	if err != nil {
		return "", nil, err
	}
	if len(found) == 1 && strings.TrimSpace(around[0]+around[1]) == "" {
		around = []string{"", ""}
	}
	revealed = around[0]
	for i, sealed := range found {
		plain, err := sealed.plain()
		if err != nil {
			return "", nil, err
		}
		revealed, secrets = revealed+plain+around[i+1], append(secrets, plain)
	}
	if slices.ContainsFunc(secrets, secret.TooShort) { // such a part is not masked by itself
		secrets = append(secrets, revealed)
	}
	return revealed, secrets, nil
}
