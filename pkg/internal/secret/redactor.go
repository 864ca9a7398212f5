package secret

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

// Mask stands in for a secret.
const Mask = "<redacted>"

// Redactor masks known secrets, passwords in URLs and PEM private keys. A nil
// Redactor knows no secrets. It is safe for concurrent use.
type Redactor struct {
	byPrefix map[string][]string // by their first minLength bytes
	short    map[entry]bool
	anyKey   bool
}

// NewRedactor returns a Redactor that knows the secrets in pillars.
func NewRedactor(pillars ...*value.Dict) *Redactor {
	found := finder{forms: map[string]bool{}, short: map[entry]bool{}}
	for _, pillar := range pillars {
		found.walk(pillar, position{})
	}
	r := &Redactor{byPrefix: map[string][]string{}, short: found.short}
	for text := range found.forms {
		if len(text) >= minLength {
			r.byPrefix[text[:minLength]] = append(r.byPrefix[text[:minLength]], text)
		}
	}
	return r
}

// UnderAnyKey returns a Redactor for values picked out of pillar: it masks a short secret wherever it stands alone.
func (r *Redactor) UnderAnyKey() *Redactor {
	wider := &Redactor{byPrefix: r.byPrefix, short: map[entry]bool{}, anyKey: true}
	for secret := range r.short {
		wider.short[entry{text: secret.text}] = true
	}
	return wider
}

type span struct{ start, end int }

// spans returns where text holds secrets, overlapping ones included.
func (r *Redactor) spans(text string) []span {
	var spans []span
	for _, found := range urlPassword.FindAllStringSubmatchIndex(text, -1) {
		spans = append(spans, span{found[2], found[3]})
	}
	for _, found := range privateKey.FindAllStringIndex(text, -1) {
		spans = append(spans, span{found[0], found[1]})
	}
	if r == nil || len(r.byPrefix) == 0 {
		return spans
	}
	for i := 0; i+minLength <= len(text); i++ {
		for _, secret := range r.byPrefix[text[i:i+minLength]] {
			if strings.HasPrefix(text[i:], secret) {
				spans = append(spans, span{i, i + len(secret)})
			}
		}
	}
	return spans
}

// Contains reports whether data holds anything that Text would mask.
func (r *Redactor) Contains(data []byte) bool { return len(r.spans(string(data))) > 0 }

// Text returns text with each secret masked.
func (r *Redactor) Text(text string) string {
	spans := r.spans(text)
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for i, s := range spans {
		if i == 0 || s.start > done {
			out.WriteString(text[done:s.start])
			out.WriteString(Mask)
		}
		done = max(done, s.end)
	}
	out.WriteString(text[done:])
	return out.String()
}

// Value returns a copy of v with secrets masked in its keys, strings and
// numbers. One too short to mask everywhere is masked under its own key.
func (r *Redactor) Value(v value.Value) value.Value { return r.value(v, "", 0) }

func (r *Redactor) value(v value.Value, key string, depth int) value.Value {
	if depth > value.MaxDepth {
		return Mask
	}
	switch v := v.(type) {
	case *value.Dict:
		return r.dict(v, depth)
	case *value.List:
		masked := value.NewList()
		for i := range v.Len() {
			masked.Items = append(masked.Items, r.value(v.Items[i], key, depth+1))
		}
		return masked
	case string, int64, float64:
		text := value.Str(v)
		if r != nil && (r.short[entry{key, text}] || r.anyKey && r.short[entry{text: text}]) {
			return Mask
		}
		if masked := r.Text(text); masked != text {
			return masked
		}
	}
	return v
}

func (r *Redactor) dict(d *value.Dict, depth int) *value.Dict {
	masked := value.NewDict()
	for key, item := range d.All() {
		name := value.Str(key)
		if hidden := r.Text(name); hidden != name {
			key = hidden
			// Keys that differ only in their secrets must stay apart.
			if _, taken := masked.Get(key); taken {
				key = fmt.Sprintf("%s (%d)", hidden, masked.Len()+1)
			}
		}
		masked.Set(key, r.value(item, name, depth+1))
	}
	return masked
}
