package source

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

func FuzzFindChecksum(f *testing.F) {
	f.Add("SHA256 (a.tar) = 00\n# b.tar\n")
	sum := fmt.Sprintf("%x", sha256.Sum256([]byte("wanted")))
	f.Fuzz(func(t *testing.T, rest string) {
		for _, line := range []string{sum + "  a.tar", "\ufeff" + sum + " *d/a.tar\r", "SHA256 (a.tar) = " + sum} {
			if !findChecksum(line+"\n"+rest, []string{"", "https://host/a.tar"}).Matches([]byte("wanted")) {
				t.Errorf("%q was not found before %q", line, rest)
			}
		}
	})
}
