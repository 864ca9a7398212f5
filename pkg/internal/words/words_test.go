package words

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestSplitting(t *testing.T) {
	for _, c := range []struct {
		text          string
		command, line []string
		err           error
	}{
		{text: `a "b \" \c" '\' "" \ `, command: []string{"a", `b " \c`, `\`, "", " "}, line: []string{"a", `b " \c`, `\`, "", " "}},
		{text: `a'#'b#c d`, command: []string{"a#b#c", "d"}, line: []string{"a#b"}},
		{text: "a\u00a0b \xff", command: []string{"a\u00a0b", "\xff"}, line: []string{"a", "b", "\xff"}},
		{text: `a "b`, err: ErrQuote},
		{text: `a \`, err: ErrBackslash},
	} {
		if got, err := Command(c.text); !slices.Equal(got, c.command) || !errors.Is(err, c.err) {
			t.Errorf("Command(%q) = %q, %v", c.text, got, err)
		}
		if got, err := Line(c.text); !slices.Equal(got, c.line) || !errors.Is(err, c.err) {
			t.Errorf("Line(%q) = %q, %v", c.text, got, err)
		}
	}
}

func FuzzQuotedTextIsOneWord(f *testing.F) {
	f.Add(`it's "#" \`)
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = Line(text)
		if got, err := Line("'" + strings.ReplaceAll(text, "'", `'\''`) + "'"); err != nil || !slices.Equal(got, []string{text}) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
