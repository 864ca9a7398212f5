package version

import (
	"cmp"
	"strings"
	"testing"
)

// The orders are those of "dpkg --compare-versions" and of rpm's rpm.vercmp.
func TestOrder(t *testing.T) {
	for scheme, ascending := range map[Scheme]string{
		Deb: "1.0~~-1 1.0~rc1-1 1.0 1.0-1~bpo 1.0-1 1.0-1+b1 1.0-2 1.0-10 1.0a-1 1.0+dfsg-1 1.0.1-1 1.9 1.10 99999999999999999999999 1:0.1 10:0",
		RPM: "1.0~rc1-1 1.0-1 1.0-1.el9 1.0-1.1 1.0-10 1.0^git1-1 1.0.a-1 1.0.1-1 1.9-1 1.10-1 1:0.1-1",
	} {
		versions := strings.Fields(ascending)
		for i, a := range versions {
			for j, b := range versions {
				if got := scheme.Compare(a, b); got != cmp.Compare(i, j) {
					t.Errorf("scheme %d: %s against %s is %d", scheme, a, b, got)
				}
			}
		}
	}
	if Deb.Compare("0:1.01-0", "1.1") != 0 || RPM.Compare("1_01-3", "0:1.1") != 0 {
		t.Error("two spellings of one version differ")
	}
}

func TestConstraints(t *testing.T) {
	offered := []string{"1.2-1", "1.30-2", "1.3-1", "2.0-1", "1:0.5-1"}
	for _, test := range []struct {
		rule       Rule
		text, want string
	}{
		{Rule{}, "", "1:0.5-1"},
		{Rule{}, "1.3-1", "1.3-1"},
		{Rule{}, "1.3", ""},
		{Rule{Scheme: RPM}, "== 1.3", "1.3-1"},
		{Rule{}, "1.*", "1.30-2"},
		{Rule{}, ">=1.3, <2, != 1.30*", "1.3-1"},
		{Rule{}, ">2.0-1", "1:0.5-1"},
		{Rule{IgnoreEpoch: new(true)}, ">2.0-1", ""},
		{Rule{}, "0.5-1", "1:0.5-1"},
		{Rule{IgnoreEpoch: new(false)}, "0.5-1", ""},
		{Rule{}, "2:0.5-1", ""},
		{Rule{}, "<=1.2-1", "1.2-1"},
	} {
		c, err := Parse(test.text)
		if got := test.rule.Newest(c, offered); err != nil || got != test.want {
			t.Errorf("%q: got %q (%v), want %q", test.text, got, err, test.want)
		}
	}
	for text, want := range map[string]bool{"1.3-1": true, "1.3*": true, "1.4-1": true, "1.5*": false, "<1.4": false} {
		if c, _ := Parse(text); (Rule{}).Admits(c.OrNewer(), "1.4-1") != want {
			t.Errorf("%s or newer, with 1.4-1: want %t", text, want)
		}
	}
	for _, text := range []string{"-1", "1 2", ">", "1,", ">1.*", "~=1", "1/stable", "1;id"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func FuzzVersions(f *testing.F) {
	f.Add("1:1.0~rc1-1", "1.0^a-2", ">=1, <2")
	f.Fuzz(func(t *testing.T, a, b, constraint string) {
		for _, s := range []Scheme{Deb, RPM} {
			if s.Compare(a, b) != -s.Compare(b, a) || s.Compare(a, a) != 0 {
				t.Errorf("scheme %d has no order for %q and %q", s, a, b)
			}
			c, err := Parse(constraint)
			if rule := (Rule{Scheme: s}); err == nil && rule.Admits(c, a) && !rule.Admits(c.OrNewer(), a) {
				t.Errorf("%q admits %q, but not with what is newer", constraint, a)
			}
		}
	})
}
