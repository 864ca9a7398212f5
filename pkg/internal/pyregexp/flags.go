package pyregexp

import (
	"errors"
	"strconv"
	"strings"

	"github.com/dlclark/regexp2/v2"
)

// Flags are those of Python's re module, with its values.
type Flags int

// The flags that Compile takes.
const (
	IgnoreCase Flags = 2
	Multiline  Flags = 8
	DotAll     Flags = 16
	Unicode    Flags = 32 // the default
	Verbose    Flags = 64
	ASCII      Flags = 256
)

var flagNames = map[string]Flags{
	"I": IgnoreCase, "IGNORECASE": IgnoreCase, "M": Multiline, "MULTILINE": Multiline, "S": DotAll, "DOTALL": DotAll,
	"U": Unicode, "UNICODE": Unicode, "X": Verbose, "VERBOSE": Verbose, "A": ASCII, "ASCII": ASCII,
}

// ParseFlags joins flags that are given by name, such as MULTILINE or m, or as numbers.
func ParseFlags(words []string) (Flags, error) {
	const known = IgnoreCase | Multiline | DotAll | Unicode | Verbose | ASCII
	var all Flags
	for _, word := range words {
		flags, named := flagNames[strings.ToUpper(word)]
		if !named {
			bits, err := strconv.Atoi(word)
			if flags = Flags(bits); err != nil || flags&^known != 0 {
				return 0, errors.New("the flags are IGNORECASE, MULTILINE, DOTALL, VERBOSE, ASCII and UNICODE")
			}
		}
		all |= flags
	}
	return all, nil
}

func (f Flags) options() (options regexp2.RegexOptions) {
	for flag, option := range map[Flags]regexp2.RegexOptions{
		IgnoreCase: regexp2.IgnoreCase, Multiline: regexp2.Multiline, DotAll: regexp2.Singleline,
		Verbose: regexp2.IgnorePatternWhitespace, ASCII: regexp2.RE2,
	} {
		if f&flag != 0 {
			options |= option
		}
	}
	return options
}
