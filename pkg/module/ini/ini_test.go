package ini

import (
	"testing"

	"github.com/hakube/hakube/pkg/state/statetest"
)

func TestOnlyTheNamedLinesChange(t *testing.T) {
	const set = "options_present: [name: '@DIR@/f', sections: "
	for _, c := range []struct{ state, before, after string }{
		{set + "{s: {a: 1.30}}]", "\ufeff; mine\r\n[s]\r\na=1\r\nb  =  2\r\n", "\ufeff; mine\r\n[s]\r\na=1.30\r\nb  =  2\r\n"},
		{set + "{s: {c: 3}}]", "[s]\n\ta = 1\n\tb = 2\n\n[t]\nc = 0", "[s]\n\ta = 1\n\tb = 2\n\tc = 3\n\n[t]\nc = 0"},
		{set + "{s: {a: 3}}]", "[s]\na = 1\n  more\nb = 2\na = 2\n", "[s]\na = 3\nb = 2\n"},
		{set + "{Port: 2}, separator: ' ']", "Port\t1\n", "Port\t2\n"},
		{"options_absent: [name: '@DIR@/f', sections: {top: null, s: [a]}]", "top=1\n[s]\na=\n# mine\n", "[s]\n# mine\n"},
	} {
		m := statetest.New(t, Module())
		m.Write("f", c.before, 0o644)
		m.Apply("f: {ini."+c.state+"}", "f=would", "test=True")
		m.WantFile("f", c.before)
		m.Apply("f: {ini."+c.state+"}", "f=changed")
		m.WantFile("f", c.after)
		m.Apply("f: {ini."+c.state+"}", "f=same")
	}
}

func TestNothingIsAddedUnasked(t *testing.T) {
	m := statetest.New(t, Module())
	m.Apply("f: {ini.sections_absent: [name: '@DIR@/no/f', sections: [s]]}", "f=same")
	m.Refuse(`f: {ini.options_present: [name: '@DIR@/f', sections: {s: {a: "1\n[other]"}}]}`, "would not read back")
	m.WantPaths()
}

func FuzzDocument(f *testing.F) {
	f.Add("top=1\n[s]\n a = 1\n   more\n#b=2\n")
	f.Fuzz(func(t *testing.T, text string) {
		d := parse(text, "=")
		if d.String() != text {
			t.Fatalf("%q was read as %q", text, d)
		}
		wanted := []option{{"s", "b", "3"}}
		if d.setAll(wanted) != nil {
			return
		}
		if again := parse(d.String(), "="); again.setAll(wanted) != nil || again.String() != d.String() {
			t.Errorf("%q became %q, then %q", text, d, again)
		}
	})
}
