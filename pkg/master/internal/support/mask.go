package support

import (
	"regexp"

	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/value"
)

var (
	// cutKey is a private key whose first line fell to a log's limit.
	cutKey = regexp.MustCompile(`\A(?s:.*)-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----`)
	// shaped are secrets by their form: enrolment tokens, keys of age, and JSON web tokens.
	shaped = regexp.MustCompile(`hk1\.[a-z2-7]{8}\.[a-z2-7]+(\.[0-9a-f]*)?|AGE-SECRET-KEY-[0-9A-Z-]+|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`)
	// labelled are secrets by what stands before them.
	labelled = regexp.MustCompile(`(?i)((?:password|passwd|passphrase|secret|token|api[_-]?key|client-key-data)(?:\\?"\s*:\s*|=)\\?["']?|(?:password|client-key-data): +|\bbearer +|authorization: +basic +)[^\s"'\\]+`)
)

// mask takes out of a bundle all that is known to be secret, or looks it.
type mask struct{ known *pillar.Redactor }

func (m mask) text(text string) string { return maskShapes(m.known.Text(text)) }

// maskShapes follows a Redactor, which has taken every key that has its first line.
func maskShapes(text string) string {
	text = cutKey.ReplaceAllLiteralString(text, pillar.Mask)
	text = shaped.ReplaceAllLiteralString(text, pillar.Mask)
	return labelled.ReplaceAllString(text, "${1}"+pillar.Mask)
}

// json masks string by string, so that the document stays one.
func (m mask) json(data []byte) ([]byte, error) {
	document, err := value.FromJSON(data)
	if err != nil {
		return nil, err
	}
	return value.ToJSON(maskStrings(m.known.Value(document)))
}

func maskStrings(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.Dict:
		masked := value.NewDict()
		for key, item := range v.All() {
			masked.Set(maskStrings(key), maskStrings(item))
		}
		return masked
	case *value.List:
		masked := value.NewList()
		for _, item := range v.Items {
			masked.Items = append(masked.Items, maskStrings(item))
		}
		return masked
	case string:
		return maskShapes(v)
	}
	return v
}
