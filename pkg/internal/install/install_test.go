package install

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

var offer = &hakubev1.OfferMinionResponse{Port: 7443, Networks: []string{"192.0.2.1/24", "198.51.100.1/24", "2001:db8::1/64"}}

func TestWhichAddressHostsDial(t *testing.T) {
	for connection, want := range map[string]string{
		"198.51.100.1 4000 192.0.2.7 22":   "198.51.100.1:7443",
		"2001:db8::1 4000 2001:db8::7 22":  "[2001:db8::1]:7443",
		"203.0.113.9 4000 198.51.100.7 22": "198.51.100.1:7443",
		"127.0.0.1 4000 127.0.0.1 22":      "192.0.2.1:7443",
		"":                                 "192.0.2.1:7443",
	} {
		if got, err := GuessMaster(offer, connection); got != want {
			t.Errorf("%q gave %q, %v", connection, got, err)
		}
	}
	for given, want := range map[string]string{"admin": "admin:7443", "[::1]:9": "[::1]:9", "::1": "[::1]:7443", "a b": "", "a:0": "", "http://a": "", "-a": ""} {
		if got, err := MasterAddress(given, offer); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v", given, got, err)
		}
	}
}

func FuzzSurveyKeepsWhatIsSet(f *testing.F) {
	for _, settings := range []string{"", "# only a comment\n", "{id: old, grains: {a: 1}}", "token: [", "- a", "id:\n  a: b\nmaster: m\n"} {
		f.Add("amd64\nfalse\n\n\nfalse\n\n" + settings)
	}
	f.Fuzz(func(t *testing.T, output string) {
		m, err := parseSurvey(output)
		if err != nil {
			return
		}
		m.config.set("id", "no")
		if got := m.config.get("id"); got != "no" {
			t.Errorf("got %q", got)
		}
	})
}

func TestTheOperatorsSettingsStay(t *testing.T) {
	c, err := parseConfig("id: old\n# where it stands\ngrains: {version: 1.30}\nmaster_fingerprint: x\n")
	if err != nil {
		t.Fatal(err)
	}
	c.set("id", "no")
	c.set("master_fingerprint", "")
	c.set("master", "m")
	if got, err := c.text(); got != "id: \"no\"\n# where it stands\ngrains: {version: 1.30}\nmaster: \"m\"\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOnlyAVerifiedDownloadReplacesTheProgram(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.Path) }))
	defer server.Close()
	for _, tool := range []string{"", "command() { false; }"} { // the second hides curl
		program := filepath.Join(t.TempDir(), "bin", "hkminion")
		for _, served := range []string{"/good", "/damaged"} {
			script := fmt.Sprintf("%s\n%s\ndownload %s | put %s 755 %s", functions, tool, server.URL+served, program, digest.Of([]byte("/good")))
			output, err := exec.CommandContext(t.Context(), "sh", "-c", script).CombinedOutput()
			content, _ := os.ReadFile(program)
			files, _ := os.ReadDir(filepath.Dir(program))
			if (err == nil) != (served == "/good") || err != nil && !strings.Contains(string(output), "SHA-256") || string(content) != "/good" || len(files) != 1 {
				t.Errorf("%s: %v, %s; the program is %q, among %v", served, err, output, content, files)
			}
		}
	}
}
