// Package mounts reads what is mounted, and reads and writes the lines of an fstab.
package mounts

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// Entry is a line of an fstab, with no escapes.
type Entry struct {
	Device, Point, Type string
	// Options have commas between them.
	Options    string
	Dump, Pass int
}

var escape = regexp.MustCompile(`\\[0-3][0-7][0-7]`)

// Unescape reads a field's octal escapes, such as \040 for a space.
func Unescape(field string) string {
	return escape.ReplaceAllStringFunc(field, func(found string) string {
		code, _ := strconv.ParseUint(found[1:], 8, 8) // the pattern allows no other
		return string([]byte{byte(code)})
	})
}

// Parse is false for a comment, and for a line that mount would pass over.
func Parse(line string) (e Entry, ok bool) {
	fields := strings.FieldsFunc(line, func(r rune) bool { return r == ' ' || r == '\t' })
	const required = 3
	if len(fields) < required || strings.HasPrefix(fields[0], "#") {
		return Entry{}, false
	}
	fields = append(fields, "", "", "")
	e = Entry{Device: Unescape(fields[0]), Point: filepath.Clean(Unescape(fields[1])), Type: Unescape(fields[2]), Options: cmp.Or(Unescape(fields[3]), "defaults")}
	e.Dump, _ = strconv.Atoi(fields[4]) // a number that is left out is 0
	e.Pass, _ = strconv.Atoi(fields[5])
	return e, true
}

var escaper = strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, "\r", `\015`, `\`, `\134`)

func (e Entry) String() string {
	device := escaper.Replace(e.Device)
	if rest, comment := strings.CutPrefix(device, "#"); comment {
		device = `\043` + rest
	}
	return fmt.Sprintf("%s %s %s %s %d %d", device, escaper.Replace(e.Point), escaper.Replace(e.Type), escaper.Replace(e.Options), e.Dump, e.Pass)
}

// Find gives the entries that match.
func Find(lines []string, matches func(Entry) bool) (found []Entry) {
	for _, line := range lines {
		if e, ok := Parse(line); ok && matches(e) {
			found = append(found, e)
		}
	}
	return found
}

// Replace puts want in the place of the first entry that matches, or else at the end, and drops the
// other matches. With a nil want it drops them all. Every other line stays as it was typed.
func Replace(lines []string, matches func(Entry) bool, want *Entry) (edited []string, changed bool) {
	for _, line := range lines {
		switch e, ok := Parse(line); {
		case !ok || !matches(e):
			edited = append(edited, line)
		case want == nil:
			changed = true
		case e == *want:
			edited, want = append(edited, line), nil
		default:
			edited, want, changed = append(edited, want.String()), nil, true
		}
	}
	if want != nil {
		return append(edited, want.String()), true
	}
	return edited, changed
}
