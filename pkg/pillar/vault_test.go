package pillar

import (
	"encoding/json"
	"maps"
	"strconv"
	"strings"
	"testing"

	"filippo.io/age"

	"github.com/hakube/hakube/pkg/internal/secret"
	"github.com/hakube/hakube/pkg/value"
)

const plain = "it's: \"a\" #secret"

var identity = func() *age.X25519Identity {
	made, _ := age.GenerateX25519Identity()
	return made
}()

func encrypted(t testing.TB, text string) string {
	armored, err := Encrypt([]byte(text), []string{identity.Recipient().String()})
	if err != nil {
		t.Fatal(err)
	}
	return armored
}

// sealedSource puts a ciphertext into files: as a BLOCK under a key of the top level, QUOTED, or BARE on one line.
func sealedSource(armored string, files map[string]string) Source {
	forms := strings.NewReplacer(
		"BLOCK", "|\n  "+strings.ReplaceAll(strings.TrimSpace(armored), "\n", "\n  "),
		"QUOTED", strconv.Quote(armored), "BARE", strings.Join(strings.Fields(armored), " "))
	all := map[string]string{"top.sls": everyone}
	maps.Copy(all, files)
	for name, text := range all {
		all[name] = forms.Replace(text)
	}
	s := sourceOf(all)
	s.Vault = NewVault([]age.Identity{identity})
	return s
}

func TestDecryption(t *testing.T) {
	armored := encrypted(t, plain)
	for main, want := range map[string]string{
		"a: BLOCK":                        plain,
		"#!yaml|age\na: QUOTED":           plain,
		"#!jinja | yaml | age\r\na: BARE": plain,
		"#!json|age\n{\"a\": QUOTED}":     plain,
		"a: x=BARE;BARE":                  "x=" + plain + ";" + plain,
		"a: [1, [QUOTED]]":                value.Repr(value.NewList(int64(1), value.NewList(plain))),
		"{% import_yaml 'data.yaml' as d %}a: {{ d.b | yaml_encode }}\nkernel: {{ grains.version | json }}": plain,
		"{% set s = QUOTED %}a: {{ s | json }}": plain,
	} {
		got, err := sealedSource(armored, map[string]string{"main.sls": main, "data.yaml": "b: BLOCK"}).Render("web1", value.DictOf("version", "#1 SMP, x"))
		if a, _ := got.Get("a"); err != nil || value.Str(a) != want {
			t.Errorf("%s gave %s, %v", main, value.Repr(got), err)
			continue
		}
		// As the pillar travels to a minion.
		var copied *value.Dict
		if data, _ := value.ToJSON(got); json.Unmarshal(data, &copied) != nil {
			t.Fatal(string(data))
		}
		secret.MarkDecrypted(copied, secret.Decrypted(got))
		if masked := NewRedactor(copied.Clone()).Text("<" + plain + ">"); masked != "<"+Mask+">" {
			t.Errorf("%s leaves %s", main, masked)
		}
	}
}

func TestTheOperatorsOverrideIsDecrypted(t *testing.T) {
	s := Source{Vault: NewVault([]age.Identity{identity}), Override: value.DictOf("a", encrypted(t, "ab"))}
	got, err := s.Render("web1", nil)
	if err != nil || value.Repr(got) != "{'a': 'ab'}" || value.Repr(NewRedactor(got).Value(got)) != "{'a': '"+Mask+"'}" {
		t.Error(value.Repr(got), err)
	}
}

func TestNoCiphertextGetsThrough(t *testing.T) {
	armored := encrypted(t, plain)
	lines := strings.SplitAfter(armored, "\n")
	other, _ := age.GenerateX25519Identity()
	foreign, _ := Encrypt([]byte(plain), []string{other.Recipient().String()})
	for _, c := range []struct{ armored, main, want string }{
		{foreign, "a: 1\nb: {c: QUOTED}", "main.sls:2: b:c: the value is encrypted for another key"},
		{strings.Join(lines[:3], ""), "a: BLOCK", "main.sls:1: a: the encrypted value is damaged"},
		{strings.Join(lines[1:], ""), "a: [QUOTED]", "main.sls:1: a:0: the encrypted value is damaged"},
		{lines[0] + strings.Join(lines[2:], ""), "a: BLOCK", "is damaged"},
		{strings.Replace(armored, "YWdl", "YW!l", 1), "a: BLOCK", "is damaged"},
		{armored, "QUOTED: 1", "main.sls:1: a key cannot be encrypted"},
		{armored, "a: BLOCK\nb: {{ QUOTED | sha256 }}", "b: a template computes this"},
		{armored, "#!jinja|yaml|gpg\na: 1", "main.sls:1: gpg is not supported: pipe"},
		{pgpBegin + "\nx", "a: QUOTED", "main.sls:1: a: gpg is not supported"},
	} {
		got, err := sealedSource(c.armored, map[string]string{"main.sls": c.main}).Render("web1", nil)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "YWdl") {
			t.Errorf("got %s, %v; want %s", value.Repr(got), err, c.want)
		}
	}
}

func TestAGrainEarnsNoSecret(t *testing.T) {
	armored := encrypted(t, plain)
	for _, c := range []struct{ main, grain, want string }{
		{"{% if grains.id == 'db' %}b: QUOTED{% endif %}\na: {{ grains.g | json }}", armored, "main.sls:2: a: the encrypted value is not typed"},
		{"a: {{ grains.g }}", "x\ninclude: [db]", "db.sls:1: b: the value stays encrypted"},
		{"include: [os.{{ grains.g }}]", "any, db", "stays encrypted"},
		{"{% import_yaml 'os/' ~ grains.g ~ '.sls' as d %}a: {{ d | json }}", "../db", "stays encrypted"},
		{"{{ grains.g }}: db", "include: [db] #", "stays encrypted"},
	} {
		s := sealedSource(armored, map[string]string{"main.sls": c.main, "db.sls": "b: BLOCK", "os/any.sls": ""})
		got, err := s.Render("web1", value.DictOf("id", "web1", "g", c.grain))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gave %s, %v", c.main, value.Repr(got), err)
		}
	}
}

func FuzzArmor(f *testing.F) {
	f.Add("#!yaml|age\n" + encrypted(f, plain))
	f.Add(armorBegin + `\n` + armorEnd + armorEnd)
	f.Fuzz(func(t *testing.T, text string) {
		vault := NewVault([]age.Identity{identity})
		_, _ = withoutAge(text)
		disguised := vault.disguise(text, false)
		if len(disguised) != len(text) || strings.Count(disguised, "\n") != strings.Count(text, "\n") {
			t.Fatal("a stand-in has another shape than its ciphertext")
		}
		if revealed, _, err := vault.reveal(disguised); err == nil && LooksEncrypted(revealed) {
			t.Fatal("a ciphertext got through")
		}
	})
}
