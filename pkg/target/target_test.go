package target

import (
	"errors"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/internal/pyregexp"
	"github.com/hakube/hakube/pkg/value"
)

func subject() Subject {
	pillar := value.NewDict()
	pillar.SetAt("version", 1.3, value.Origin{Text: "1.30"})
	return Subject{ID: "web1.example", Pillar: pillar, Grains: value.DictOf(
		"os", "Debian", "roles", value.Strings([]string{"kube-master", "etcd"}), "mac", "aa:bb", "note", "*",
		"disks", value.DictOf("sda", value.DictOf("ssd", true)), "eth0:1", "up",
		"ipv4", value.Strings([]string{"10.20.0.21"}), "ipv6", value.Strings([]string{"fd00::1"}),
	)}
}

func TestMatch(t *testing.T) {
	for want, exprs := range map[bool][]string{
		true: {
			"*", "web?.*", "L@db,web1.example", `E@web\d`, "G@roles:etcd", "G@os:deb*", "G@mac:aa:bb", "G@disks:sda",
			"G@disks:sda:ssd:true", "G;@eth0:1;up", "P@os:(ubuntu|debian)$", "P@mac:(?:aa):bb", "I@version:1.30", "J@version:1",
			"S@10.20.0.0/24", "S@fd00::1", "web* or db* and x", "(db* or E@(web|x))", "not(db*)", "* not db*", "not not *",
			"E@(?!db)", `P@mac:(\w)\1:`,
		},
		false: {
			"web1", "WEB*", "L@web1", "E@eb1", "E@x|eb1", "G@roles:kube", "G@no:*", "G@note:anything", "G@disks:sdb",
			"I@os:Debian", "S@10.20.0.2", "(web* or db*) and x", "not web* and x", "E@(?!web)", "E@(?<=w)eb",
		},
	} {
		for _, expr := range exprs {
			m, err := Parse(expr, "")
			if err != nil || m.Match(subject()) != want {
				t.Errorf("%s: want %v; error %v", expr, want, err)
			} else if m.UsesPillar() != strings.ContainsAny(expr[:1], "IJ") {
				t.Errorf("%s: UsesPillar is %v", expr, m.UsesPillar())
			}
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for expr, want := range map[string]string{
		" ": "empty", "a b": "at word 2", "a AND b": "lower case", "a and": "ends where", "or a": `found "or"`,
		"( a": "never closed", "a )": "closes nothing", "()": `found ")"`, "g@os:x": "prefix must be", "N@x": "not supported",
		"G@os": "KEY:PATTERN", "L@": "nothing follows", `E@(a)\2`: "undefined group", "P@os:[": "regular expression", "S@x": "IP address",
		"a,b": "starts with L@", "roles:etcd": "starts with G@",
		strings.Repeat("(", 100_000): "levels deep", strings.Repeat("not ", 100) + "a": "levels deep",
		strings.Repeat("a or ", 2000) + "a": "terms", strings.Repeat("*", 5000): "term is longer", strings.Repeat("a", 2<<20): "target is longer",
	} {
		if _, err := Parse(expr, "compound"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %s", expr, err, want)
		}
	}
	if _, err := Parse("os:x", "grains"); err == nil || !strings.Contains(err.Error(), `did you mean "grain"`) {
		t.Error(err)
	}
}

func TestRunawayExpressionSelectsNothing(t *testing.T) {
	m, err := Parse(`not E@(\w+\s?)*\1$`, "")
	if err != nil {
		t.Fatal(err)
	}
	if matches, err := m.Decide(Subject{ID: strings.Repeat("abc", 40) + "!"}); matches || !errors.Is(err, pyregexp.ErrTooSlow) {
		t.Errorf("got %v, %v", matches, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"(w[a-f]b* or P@os:(a|D)) and not L@a,b or G;@disks;sda or S@10.0.0.0/8", `E@(?!db)(\w)\1? not(I@version:1.30)`,
		"J@version:1\\.[0-9]+ and S@fd00::/8", "G@disks:sda:ssd:t* or [!a-]*", "G@roles:0:k?be* or G@eth0:1:up",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, expr string) {
		for _, kind := range []string{"glob", "list", "pcre", "grain", "grain_pcre", "pillar", "pillar_pcre", "ipcidr"} {
			if m, err := Parse(expr, kind); err == nil {
				m.Match(Subject{})
			}
		}
		m, err := Parse(expr, "")
		if err != nil {
			return
		}
		matches, err := m.Decide(subject())
		if err != nil {
			return
		}
		// The wrapping may pass a limit.
		if opposite, err := Parse("not ( "+expr+" )", ""); err == nil && matches && opposite.Match(subject()) {
			t.Error("a target and its opposite both match")
		}
		if either, err := Parse("( "+expr+" ) or not ( "+expr+" )", ""); err == nil && !either.Match(subject()) {
			t.Error("neither a target nor its opposite matches")
		}
		if guessed, sure := m.MatchWithoutPillar(subject()); sure && guessed != matches {
			t.Error("the pillar changes an answer that was sure without it")
		}
	})
}
