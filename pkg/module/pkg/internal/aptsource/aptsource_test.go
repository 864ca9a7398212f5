package aptsource

import "testing"

// FuzzEdit checks that reading changes nothing, and that an entry which is added is read back beside the others.
func FuzzEdit(f *testing.F) {
	f.Add("# deb [arch=a] http://a s main # note\r\ndeb-src file:/x ./", "deb [signed-by=/k arch-=a,b] http://b s main")
	f.Add("Types: deb deb-src\nURIs: http://a\nSuites: s\n t\n# note\nEnabled: no", "#deb http://b ./ # note")
	f.Fuzz(func(t *testing.T, text, line string) {
		for _, name := range []string{"a.list", "a.sources"} {
			file := Parse(name, text)
			if file.String() != text {
				t.Fatalf("%s is written as %q", name, file)
			}
			added, err := ParseLine(line)
			if err != nil || added.Check() != nil {
				return
			}
			before := len(file.Entries())
			file.Append(&added)
			if read := Parse(name, file.String()).Entries(); len(read) != before+1 || !read[before].Equal(added) {
				t.Errorf("%s does not end with the entry: %q", name, file)
			}
		}
	})
}
