package user

import (
	"bytes"
	"crypto/rand"
	"crypto/sha512"
	"regexp"
	"slices"
	"strconv"
)

const (
	defaultRounds = 5000
	cryptAlphabet = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
)

// Seven digits of rounds would take seconds to check.
var sha512Hash = regexp.MustCompile(`^(\$6\$(?:rounds=([1-9]\d{3,5})\$)?([^$]{0,16})\$)[^$]+$`)

// hashOf gives current if that is a SHA-512 hash of password, and otherwise a new one.
func hashOf(password, current string) string {
	if found := sha512Hash.FindStringSubmatch(current); found != nil {
		rounds, err := strconv.Atoi(found[2])
		if err != nil {
			rounds = defaultRounds
		}
		if found[1]+sha512Crypt([]byte(password), []byte(found[3]), rounds) == current {
			return current
		}
	}
	salt := rand.Text()[:16]
	return "$6$" + salt + "$" + sha512Crypt([]byte(password), []byte(salt), defaultRounds)
}

// sha512Crypt is the digest of crypt(3)'s method $6$.
func sha512Crypt(password, salt []byte, rounds int) string {
	sum := func(parts ...[]byte) []byte {
		digest := sha512.Sum512(slices.Concat(parts...))
		return digest[:]
	}
	stretch := func(digest []byte, size int) []byte { return bytes.Repeat(digest, size/len(digest)+1)[:size] }

	alternate := sum(password, salt, password)
	start := [][]byte{password, salt, stretch(alternate, len(password))}
	for bits := len(password); bits > 0; bits >>= 1 {
		start = append(start, [][]byte{password, alternate}[bits&1])
	}
	digest := sum(start...)
	p := stretch(sum(bytes.Repeat(password, len(password))), len(password))
	s := stretch(sum(bytes.Repeat(salt, 16+int(digest[0]))), len(salt))
	for round := range rounds {
		parts := [][]byte{digest, s, p, p}
		if round%2 == 1 {
			parts[0], parts[3] = p, digest
		}
		if round%3 == 0 {
			parts[1] = nil
		}
		if round%7 == 0 {
			parts[2] = nil
		}
		digest = sum(parts...)
	}
	return encodeDigest(digest)
}

// encodeDigest takes three bytes, 21 apart, at a time, and rotates which comes first.
func encodeDigest(digest []byte) string {
	var text []byte
	emit := func(bits, letters int) {
		for range letters {
			text, bits = append(text, cryptAlphabet[bits&63]), bits>>6
		}
	}
	for i := range 21 {
		at := func(n int) int { return int(digest[i+21*((i+n)%3)]) }
		emit(at(0)<<16|at(1)<<8|at(2), 4)
	}
	emit(int(digest[63]), 2)
	return string(text)
}
