package repofile

import "testing"

// FuzzEdit checks that reading changes nothing, and that an option which is set is read back.
func FuzzEdit(f *testing.F) {
	f.Add("\ufeff# head\r\n[a]\r\nkey = 1\r\n  2\r\n\r\n; about b\r\n[b]\r\nkey=3")
	f.Fuzz(func(t *testing.T, text string) {
		file := Parse(text)
		if file.String() != text {
			t.Fatalf("it is written as %q", file)
		}
		section := file.Find("a")
		if section == nil {
			section = file.Add("a")
		}
		section.Set("key", "x\ny")
		if read := Parse(file.String()).Find("a"); read == nil || read.Get("key") != "x y" {
			t.Errorf("the option is not in %q", file)
		}
	})
}
