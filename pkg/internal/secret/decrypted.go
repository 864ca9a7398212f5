package secret

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

// decryptedMark starts the Origin.Text of a string that was never typed, but
// decrypted. The offsets and lengths of its secret parts follow. In the origin,
// the mark survives every copy and merge of a pillar.
const decryptedMark = "\x00decrypted"

// MarkDecrypted makes each of plaintexts a secret wherever pillar holds it,
// whatever its key. A short one counts only where it is the whole value.
func MarkDecrypted(pillar *value.Dict, plaintexts []string) {
	if len(plaintexts) == 0 {
		return
	}
	eachString(pillar, func(text string, at value.Origin) value.Origin {
		var parts []byte
		for _, plain := range plaintexts {
			if i := strings.Index(text, plain); i >= 0 && plain != "" && (!TooShort(plain) || plain == text) {
				parts = fmt.Appendf(parts, " %d+%d", i, len(plain))
			}
		}
		if parts != nil {
			at.Text, at.Quoted = decryptedMark+string(parts), true
		}
		return at
	})
}

// Decrypted gives what MarkDecrypted marked, so that a copy in JSON can be marked alike.
func Decrypted(pillar *value.Dict) []string {
	found := map[string]bool{}
	eachString(pillar, func(text string, at value.Origin) value.Origin {
		for _, part := range decryptedParts(text, at.Text) {
			found[part] = true
		}
		return at
	})
	return slices.Sorted(maps.Keys(found))
}

func decryptedParts(text, typed string) (parts []string) {
	spans, marked := strings.CutPrefix(typed, decryptedMark)
	if !marked {
		return nil
	}
	for span := range strings.FieldsSeq(spans) {
		var start, length uint32
		if _, err := fmt.Sscanf(span, "%d+%d", &start, &length); err != nil || int(start)+int(length) > len(text) {
			return []string{text}
		}
		parts = append(parts, text[start:start+length])
	}
	return parts
}

// eachString lets edit replace the origin of every string in v. It writes nothing where edit changes nothing.
func eachString(v value.Value, edit func(string, value.Origin) value.Origin) {
	visit := func(item value.Value, at value.Origin) value.Origin {
		if text, ok := item.(string); ok {
			return edit(text, at)
		}
		eachString(item, edit)
		return at
	}
	switch v := v.(type) {
	case *value.Dict:
		for key, item := range v.All() {
			if at := visit(item, v.Origin(key)); at != v.Origin(key) {
				v.SetAt(key, item, at)
			}
		}
	case *value.List:
		edited, changed := value.NewList(), false
		for i := range v.Len() {
			at := visit(v.Items[i], v.Origin(i))
			edited.AppendAt(v.Items[i], at)
			changed = changed || at != v.Origin(i)
		}
		if changed {
			*v = *edited
		}
	}
}
