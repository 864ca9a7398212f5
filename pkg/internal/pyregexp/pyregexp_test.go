package pyregexp

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func sub(pattern, template, text string, flags Flags, limit int) (string, error) {
	re, err := Compile(pattern, flags)
	if err != nil {
		return "", err
	}
	replacement, err := re.Replacement(template)
	if err != nil {
		return "", err
	}
	result, _, err := replacement.Replace(text, limit)
	return result, err
}

// The results are those of re.sub in Python 3.11.
func TestReplacesAsPythonDoes(t *testing.T) {
	for _, c := range []struct {
		pattern, template, text string
		flags                   Flags
		want                    string
	}{
		{`^(?!#)(\w+)=`, `\1 = `, "#a=1\nb=2\n", 8, "#a=1\nb = 2\n"},
		{`(?<=port )\d+`, "22", "port 80 and 80", 0, "port 22 and 80"},
		{`(\w)\1`, `<\1>`, "aabcc", 0, "<a>b<c>"},
		{`(?P<k>\w+) (\w+) (?P=k)`, `\2\g<k>\g<1>\g<0>`, "x y x", 0, "yxxx y x"},
		{"x*", "-", "axb", 0, "-a--b-"},
		{".*", "x", "abc", 0, "xx"},
		{"c$", "!", "abc\n", 0, "ab!\n"},
		{`c\Z`, "!", "abc\n", 0, "abc\n"},
		{"a{,2}", "-", "aaab", 0, "---b-"},
		{"a{,x}", "-", "a{,x}", 0, "-"},
		{"[]a]+", "-", "]a[", 0, "-["},
		{"[^]a]", "-", "]a[", 0, "]a-"},
		{"[a-z-[]+", ".", "a-[B", 0, ".B"},
		{`\<a\>\_\'\ `, ".", "<a>_' ", 0, "."},
		{`[a\-z]`, ".", "a-mz", 0, "..m."},
		{`[\!-\%]`, ".", "!#%&", 0, "...&"},
		{`\w+`, "w", "été 1", 0, "w w"},
		{`\w+`, "w", "été 1", 256, "éwé w"},
		{"(?i)É", "e", "été", 0, "ete"},
		{"a.b", "-", "a\nb", 16, "-"},
		{"a b # [ \\ c\n [ ]", "-", "ab ", 64, "-"},
		{`(?x) a \# b`, "-", "a#b", 0, "-"},
		{"a(?#[)b", "-", "ab", 0, "-"},
		{"(a)|b", `[\1]`, "ab", 0, "[a][]"},
		{"(<)?a(?(1)>)", "-", "<a> a", 0, "- -"},
		{"a", `\n\t\\\.\0\101$1`, "a", 0, "\n\t\\\\.\u0000A$1"},
		{`\U0001F600|\x41|\u00e9`, "-", "😀Aé", 0, "---"},
		{"(?i:a)a", "-", "Aa AA", 0, "- AA"},
		{"a++b", "-", "aab", 0, "-"},
		{"(?s)(?m)^a.", "-", "\na\n", 0, "\n-"},
		{`\bis\b`, "IS", "this is", 0, "this IS"},
		{"(é)(ü)", `\2\1`, "aéüb", 0, "aüéb"},
	} {
		if got, err := sub(c.pattern, c.template, c.text, c.flags, 0); got != c.want || err != nil {
			t.Errorf("%q, %q on %q: got %q, %v; want %q", c.pattern, c.template, c.text, got, err, c.want)
		}
	}
}

func TestReplaceKeepsToItsLimitAndToBytesThatAreNotUTF8(t *testing.T) {
	if got, err := sub("a", "b", "\xffa\xfeaa", 0, 2); got != "\xffb\xfeba" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSearchGivesByteOffsets(t *testing.T) {
	re, err := Compile(`(x)?(?P<n>b)(c)`, 0)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := re.Search("ébc"); !slices.Equal(got, Match{2, 4, -1, -1, 2, 3, 3, 4}) || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
	if got, err := re.Search("cb"); got != nil || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestErrorsNameTheCauseAndQuoteNothing(t *testing.T) {
	for _, c := range [][4]string{
		{"(hunter2", "", "", "missing closing )"},
		{"(?P=hunter2)", "", "", "undefined group"},
		{`hunter2\q`, "", "", `\q is not an escape`},
		{`hunter2\`, "", "", "ends in a backslash"},
		{"hunter2[[:space:]]", "", "", "no classes such as"},
		{strings.Repeat("(hunter2)", 101), "", "", "more than 100 groups"},
		{"a", `\g<hunter2>`, "", "does not have"},
		{"(a)", `\2hunter2`, "", "does not have"},
		{"a", `\hunter2`, "", "unknown escape"},
		{"", strings.Repeat("hunter2", 1000), strings.Repeat("a", 5000), "more than 16 MiB"},
	} {
		if _, err := sub(c[0], c[1], c[2], 0, 0); err == nil || !strings.Contains(err.Error(), c[3]) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.20q, %.20q: got %v, want %q", c[0], c[1], err, c[3])
		}
	}
}

func TestRunawayMatchIsGivenUp(t *testing.T) {
	if _, err := sub(`^(\w+\s?)*\1$`, "", strings.Repeat("hunter2", 20)+"!", 0, 0); !errors.Is(err, ErrTooSlow) {
		t.Errorf("got %v", err)
	}
}

func TestParseFlags(t *testing.T) {
	if got, err := ParseFlags([]string{"ignorecase", "M", "80"}); got != IgnoreCase|Multiline|DotAll|Verbose || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
	for _, word := range []string{"LOCALE", "4", "-1", ""} {
		if _, err := ParseFlags([]string{word}); err == nil {
			t.Errorf("%q was accepted", word)
		}
	}
}

func FuzzReplace(f *testing.F) {
	f.Add(`(?i)(?P<k>[]a-c]{,2})(?P=k)\Z`, `\g<k>\1\n\0`, "abab")
	f.Add(`(?x) (?<!a) \U0001F600 # c`, `\\`, "\xff😀")
	f.Fuzz(func(t *testing.T, pattern, template, text string) {
		_, _ = sub(pattern, template, text, 0, 0)
		if got, err := sub(pattern, `\g<0>`, text, 0, 0); err == nil && got != text {
			t.Errorf("replacing each match with itself gave %q", got)
		}
	})
}
