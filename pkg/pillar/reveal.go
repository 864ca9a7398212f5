package pillar

import (
	"strings"

	"github.com/hakube/hakube/pkg/internal/secret"
	"github.com/hakube/hakube/pkg/schema"
	"github.com/hakube/hakube/pkg/value"
)

// decryptAll decrypts a rendered pillar in place. No ciphertext gets past it.
func (v *Vault) decryptAll(pillar *value.Dict) error {
	var problems schema.Problems
	var secrets []string
	walk(pillar, nil, func(l *leaf) {
		text, _ := l.value.(string)
		if !LooksEncrypted(text) {
			return
		}
		if l.isKey {
			problems = append(problems, l.problem("a key cannot be encrypted; only values can"))
		} else if revealed, found, err := v.reveal(text); err != nil {
			problems = append(problems, l.problem(err.Error()))
		} else {
			l.value, secrets = revealed, append(secrets, found...)
		}
	})
	secret.MarkDecrypted(pillar, secrets)
	return problems.Err()
}

// checkEarned refuses a secret that a minion gets only because one of its grains
// was read as YAML or as a path, and so added an include or the like.
func (r rendering) checkEarned(pillar *value.Dict) error {
	inert, _ := defuse(r.grains).(*value.Dict)
	for _, name := range []string{"id", "roles"} { // the master's word
		if given, ok := r.grains.Get(name); ok {
			inert.Set(name, given)
		}
	}
	if value.Equal(inert, r.grains.Clone()) {
		return nil
	}
	var control *value.Dict
	earned := map[*ciphertext]bool{}
	var problems schema.Problems
	r.eachCiphertext(pillar, func(l *leaf, sealed *ciphertext) {
		if control == nil {
			control, _ = r.build(r.tree(false), inert) // what fails to render earns nothing
			r.eachCiphertext(control, func(_ *leaf, sealed *ciphertext) { earned[sealed] = true })
		}
		if !earned[sealed] {
			problems = append(problems, l.problem(
				"the value stays encrypted: the minion gets it only through a grain that holds YAML or path syntax; print grains with |yaml_encode"))
		}
	})
	return problems.Err()
}

func (r rendering) eachCiphertext(pillar *value.Dict, visit func(*leaf, *ciphertext)) {
	walk(pillar, nil, func(l *leaf) {
		if text, _ := l.value.(string); LooksEncrypted(text) {
			found, _, _ := r.vault.ciphertexts(text) // decrypting reports the error
			for _, sealed := range found {
				visit(l, sealed)
			}
		}
	})
}

var syntax = strings.NewReplacer(
	"\n", "_", "\r", "_", "\t", "_", "\u0085", "_", "\u2028", "_", "\u2029", "_", ": ", "__", "..", "__", "include", "_nclude",
	",", "_", `"`, "_", "'", "_", `\`, "_", "#", "_", "[", "_", "]", "_", "{", "_", "}", "_", "*", "_", "&", "_", "?", "_",
)

// defuse copies v without whatever could be more than text in YAML, in a glob or in a path.
func defuse(v value.Value) value.Value {
	switch v := v.(type) {
	case string:
		return syntax.Replace(v)
	case *value.List:
		inert := value.NewList()
		for i := range v.Len() {
			inert.Items = append(inert.Items, defuse(v.Items[i]))
		}
		return inert
	case *value.Dict:
		inert := value.NewDict()
		for key, item := range v.All() {
			inert.Set(defuse(key), defuse(item))
		}
		return inert
	}
	return v
}

// checkUncomputed refuses a value that a template made out of a stand-in, as by
// hashing it, since that has nothing to do with the secret. Such a value changes
// with the stand-in, and with nothing else.
func (r rendering) checkUncomputed(pillar *value.Dict) error {
	var problems schema.Problems
	var again map[string]string
	withSpares := r.outline(true)
	walk(pillar, nil, func(l *leaf) {
		key, text := r.outlineEntry(l)
		if l.isKey || withSpares[key] == text {
			return
		}
		if again == nil {
			again = r.outline(false)
		}
		if again[key] == text {
			problems = append(problems, l.problem(
				"a template computes this from an encrypted value, but pillar is decrypted only after it is rendered: compute it in the state"))
		}
	})
	return problems.Err()
}

func (r rendering) outline(spare bool) map[string]string {
	pillar, _ := r.build(r.tree(spare), r.grains) // what fails to render differs
	outline := map[string]string{}
	walk(pillar, nil, func(l *leaf) {
		if key, text := r.outlineEntry(l); !l.isKey {
			outline[key] = text
		}
	})
	return outline
}

// outlineEntry spells a leaf alike, whichever stand-ins it holds.
func (r rendering) outlineEntry(l *leaf) (key, text string) {
	if text = value.Str(l.value); LooksEncrypted(text) {
		found, around, _ := r.vault.ciphertexts(text)
		text = strings.Join(around, "")
		for _, sealed := range found {
			text += sealed.body
		}
	}
	return l.key(), text
}
