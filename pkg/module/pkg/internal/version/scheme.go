// Package version orders the versions of packages, and holds them against what a state asks for.
package version

import (
	"cmp"
	"strings"
)

// Scheme is a packaging system's way to order versions of the form EPOCH:VERSION-RELEASE.
type Scheme int

// The schemes.
const (
	Deb Scheme = iota
	RPM
)

// Compare gives -1, 0 or 1. Under RPM, a version with no release equals that version with any.
func (s Scheme) Compare(a, b string) int {
	epochA, mainA, releaseA := split(a)
	epochB, mainB, releaseB := split(b)
	part := compareDeb
	if s == RPM {
		part = compareRPM
		if releaseA == "" || releaseB == "" {
			releaseA, releaseB = "", ""
		}
	}
	return cmp.Or(compareNumbers(epochA, epochB), part(mainA, mainB), part(releaseA, releaseB))
}

// WithoutEpoch drops a version's epoch, if it has one.
func WithoutEpoch(version string) string {
	if digits, rest := span(version, isDigit); digits != "" && strings.HasPrefix(rest, ":") {
		return rest[1:]
	}
	return version
}

func split(version string) (epoch, main, release string) {
	main = WithoutEpoch(version)
	epoch = strings.TrimSuffix(version[:len(version)-len(main)], ":")
	if i := strings.LastIndexByte(main, '-'); i >= 0 {
		return epoch, main[:i], main[i+1:]
	}
	return epoch, main, ""
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// span cuts text after its leading bytes of a class.
func span(text string, class func(byte) bool) (head, rest string) {
	i := 0
	for i < len(text) && class(text[i]) {
		i++
	}
	return text[:i], text[i:]
}

// compareNumbers takes digits of any length; "" is 0.
func compareNumbers(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

// compareDeb compares alternating runs of other characters and of digits.
func compareDeb(a, b string) int {
	other := func(c byte) bool { return !isDigit(c) }
	for a != "" || b != "" {
		var x, y string
		x, a = span(a, other)
		y, b = span(b, other)
		for i := range max(len(x), len(y)) {
			if order := cmp.Compare(debWeight(x, i), debWeight(y, i)); order != 0 {
				return order
			}
		}
		x, a = span(a, isDigit)
		y, b = span(b, isDigit)
		if order := compareNumbers(x, y); order != 0 {
			return order
		}
	}
	return 0
}

// debWeight orders a tilde, the end, letters, and the rest.
func debWeight(text string, i int) int {
	switch {
	case i >= len(text):
		return 0
	case text[i] == '~':
		return -1
	case isLetter(text[i]):
		return int(text[i])
	}
	return int(text[i]) + 256
}

// rpmKind is what a version goes on with, oldest first.
type rpmKind int

const (
	tilde rpmKind = iota
	end
	caret
	letters
	digits
)

func rpmSegment(text string) (kind rpmKind, segment, rest string) {
	_, text = span(text, func(c byte) bool { return !isDigit(c) && !isLetter(c) && c != '~' && c != '^' })
	switch {
	case text == "":
		return end, "", ""
	case text[0] == '~':
		return tilde, "", text[1:]
	case text[0] == '^':
		return caret, "", text[1:]
	case isDigit(text[0]):
		segment, rest = span(text, isDigit)
		return digits, segment, rest
	}
	segment, rest = span(text, isLetter)
	return letters, segment, rest
}

func compareRPM(a, b string) int {
	for {
		kindA, x, restA := rpmSegment(a)
		kindB, y, restB := rpmSegment(b)
		order := cmp.Compare(x, y)
		if kindA == digits {
			order = compareNumbers(x, y)
		}
		if order = cmp.Or(cmp.Compare(kindA, kindB), order); order != 0 || kindA == end {
			return order
		}
		a, b = restA, restB
	}
}
