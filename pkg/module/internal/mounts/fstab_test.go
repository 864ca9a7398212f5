package mounts

import (
	"strings"
	"testing"
)

func TestReplace(t *testing.T) {
	const table = "# /dev/sdb /a\\040b ext4\n/dev/sda\t/\text4 defaults 0 1\n/dev/sdb  /a\\040b/  ext4\nbroken\n"
	lines := strings.Split(table, "\n")
	matches := func(e Entry) bool { return e.Point == "/a b" }
	same, other := Entry{"/dev/sdb", "/a b", "ext4", "defaults", 0, 0}, Entry{"LABEL=my disk", "/a b", "xfs", "ro", 0, 2}
	for _, c := range []struct {
		lines []string
		entry *Entry
		want  string
	}{
		{lines, &same, table},
		{append(lines[:5:5], lines[2]), &same, table},
		{lines, &other, strings.Replace(table, lines[2], `LABEL=my\040disk /a\040b xfs ro 0 2`, 1)},
		{lines, nil, strings.Replace(table, lines[2]+"\n", "", 1)},
		{nil, &same, `/dev/sdb /a\040b ext4 defaults 0 0`},
	} {
		edited, changed := Replace(c.lines, matches, c.entry)
		if got := strings.Join(edited, "\n"); got != c.want || changed != (got != strings.Join(c.lines, "\n")) {
			t.Errorf("%v gives %q, %t; want %q", c.entry, got, changed, c.want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`UUID=1 /a\040b\134 ext4 ro,x 1 2`)
	f.Add(`\043a b c`)
	f.Fuzz(func(t *testing.T, line string) {
		if e, ok := Parse(line); ok {
			if again, _ := Parse(e.String()); again != e || strings.Contains(e.String(), "\n") {
				t.Errorf("%#v reads back as %#v", e, again)
			}
		}
	})
}
