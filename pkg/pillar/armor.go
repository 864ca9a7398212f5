package pillar

import (
	"bytes"
	"encoding/base64"
	"errors"
	"regexp"
	"strings"

	"filippo.io/age"
)

const (
	armorBegin = "-----BEGIN AGE ENCRYPTED FILE-----"
	armorEnd   = "-----END AGE ENCRYPTED FILE-----"
	pgpBegin   = "-----BEGIN PGP MESSAGE-----"

	fromGPG = `gpg is not supported: pipe each value through "gpg --decrypt" and "hkmaster secret encrypt", and drop "|gpg" from the first line`
)

var (
	// Armor may be indented or folded, or stand in quotes with its line breaks escaped.
	armorPattern = regexp.MustCompile(armorBegin + `(?:[A-Za-z0-9+/=\s]|\\[nr])*` + armorEnd)
	armorSpacing = strings.NewReplacer(`\n`, "", `\r`, "", "\n", "", "\r", "", " ", "", "\t", "")

	errDamaged = errors.New("the encrypted value is damaged: encrypt it again, and paste all of it")
)

// LooksEncrypted tells whether text holds a ciphertext of age or PGP, or a piece of one.
func LooksEncrypted(text string) bool {
	return strings.Contains(text, "-----") && (strings.Contains(text, " AGE ENCRYPTED FILE") || strings.Contains(text, pgpBegin))
}

// bodyOf gives the base64 of a match of armorPattern.
func bodyOf(armored string) string {
	return armorSpacing.Replace(armored[len(armorBegin) : len(armored)-len(armorEnd)])
}

// unarmor gives a ciphertext whose header, at least, is whole.
func unarmor(body string) ([]byte, error) {
	data, err := base64.StdEncoding.DecodeString(body)
	if err == nil {
		_, err = age.ExtractHeader(bytes.NewReader(data))
	}
	if err != nil {
		return nil, errDamaged
	}
	return data, nil
}

// withoutAge takes age off a file's "#!" line, since ciphertexts are known by their armor.
func withoutAge(text string) (string, error) {
	first, rest, _ := strings.Cut(text, "\n")
	asked, ok := strings.CutPrefix(strings.TrimPrefix(first, "\ufeff"), "#!")
	if !ok {
		return text, nil
	}
	steps := strings.Split(strings.Join(strings.Fields(asked), ""), "|")
	for i, step := range steps {
		switch {
		case step == "gpg":
			return "", errors.New(fromGPG)
		case step == "age" && i > 0 && i == len(steps)-1:
			return "#!" + strings.Join(steps[:i], "|") + "\n" + rest, nil
		}
	}
	return text, nil
}

// CheckArmor tells, with no key, why a value that looks encrypted could not be decrypted.
func CheckArmor(text string) error {
	if !LooksEncrypted(text) {
		return nil
	}
	vault := Keyless()
	_, _, err := vault.reveal(vault.disguise(text, false))
	return err
}
