package support

import (
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/pillar"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/value"
)

func TestWhatIsOrLooksSecretIsMasked(t *testing.T) {
	m := mask{pillar.NewRedactor(value.DictOf("db_password", "from-pillar"))}
	token := pki.NewToken(strings.Repeat("a", 64)).Text()
	for text, want := range map[string]string{
		"login with from-pillar failed":                   "login with <redacted> failed",
		"joining with " + token + ".":                     "joining with <redacted>.",
		"got eyJhbGciOiJSUzI1.eyJzdWIiOiJ4In0.c2ln":       "got <redacted>",
		"key AGE-SECRET-KEY-1QQQ9 read":                   "key <redacted> read",
		"--initial-cluster-token=abc --name=m1":           "--initial-cluster-token=<redacted> --name=m1",
		`{"password": "abc", "user": "bob"}`:              `{"password": "<redacted>", "user": "bob"}`,
		"Authorization: Bearer abc":                       "Authorization: Bearer <redacted>",
		"t1 MHcCAQ\nt2 -----END EC PRIVATE KEY-----\nt3":  "<redacted>\nt3",
		"t0\n-----BEGIN EC PRIVATE KEY-----\nt1 MHcCAQ":   "t0\n<redacted>",
		"cannot get secret: not found; the token expired": "cannot get secret: not found; the token expired",
	} {
		if got := m.text(text); got != want {
			t.Errorf("%q became %q, not %q", text, got, want)
		}
	}
	got, err := m.json([]byte(`{"a": ["token=abc", "from-pillar"], "token=abc": true}`))
	if text := string(got); err != nil || strings.Contains(text, "abc") || strings.Contains(text, "from-pillar") || !strings.Contains(text, "true") {
		t.Errorf("got %s, %v", got, err)
	}
}
