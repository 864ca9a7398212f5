package bus

import (
	"strings"
	"testing"
)

func FuzzNoIdWidensItsSubject(f *testing.F) {
	for _, id := range []string{"w1", "w1.example.org", "*", ">", "a b\r\n", "\xff\xfe"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		subject := Subject(id, Grains)
		if strings.Count(subject, ".") != 3 || strings.ContainsAny(subject, "*> \t\r\n") {
			t.Errorf("%q gives %q", id, subject)
		}
		if back, kind, ok := ParseSubject(subject); !ok || back != id || kind != Grains {
			t.Errorf("%q reads as %q, %q, %v", subject, back, kind, ok)
		}
	})
}

// Permissions name one spelling of a subject, so no other may read as the same minion's.
func FuzzASubjectHasOneSpelling(f *testing.F) {
	for _, subject := range []string{"hk.minion.YQ.grains", "hk.minion.YR.grains", "hk.minion.YQ==.grains", "hk.minion.Y\nQ.grains", "hk.minion.YQ", "hk.event"} {
		f.Add(subject)
	}
	f.Fuzz(func(t *testing.T, subject string) {
		if id, kind, ok := ParseSubject(subject); ok && Subject(id, kind) != subject {
			t.Errorf("%q reads as %q, %q", subject, id, kind)
		}
	})
}
