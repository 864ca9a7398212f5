package page

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/pki"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// doorAt takes no port. Its page has no master, so it is good for files alone.
func doorAt(t testing.TB, listen string) *Door {
	return NewDoor(New(t.Context(), nil), must(NewSite(listen, "", "")), func(string, string) {})
}

// knock takes headers as pairs.
func knock(d *Door, method, link string, headers ...string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequest(method, link, nil), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	d.ServeHTTP(answer, request)
	return answer
}

// enter gives the page's address, and the cookie for it.
func enter(d *Door) (base string, cookie *http.Cookie) {
	link := d.Link()
	base, _, _ = strings.Cut(link, "?")
	return base, must(http.ParseSetCookie(knock(d, http.MethodGet, link).Header().Get("Set-Cookie")))
}

func TestWithoutTheCookieThereIsNothing(t *testing.T) {
	d := doorAt(t, "127.0.0.1:1")
	base, cookie := enter(d)
	_, foreign := enter(doorAt(t, "127.0.0.1:1"))
	paths := []string{"", "?token=", "?token=" + cookie.Value, "events?cluster", "main.js?token=" + d.token, "missing", "../"}
	for _, file := range must(fs.ReadDir(assets, "assets")) {
		paths = append(paths, file.Name())
		if got := knock(d, http.MethodGet, base+file.Name(), "Cookie", cookie.String()); got.Code != http.StatusOK || got.Header().Get("Content-Type") == "" {
			t.Errorf("with the cookie, %s gives %d as %q", file.Name(), got.Code, got.Header().Get("Content-Type"))
		}
	}
	outside := knock(d, http.MethodGet, "http://127.0.0.1/")
	for _, path := range paths {
		for _, sent := range []string{"", cookieName + "=", cookieName + "=" + d.token, foreign.String()} {
			got := knock(d, http.MethodGet, base+path, "Cookie", sent)
			if got.Code != http.StatusUnauthorized || got.Body.String() != outside.Body.String() || got.Header().Get("Set-Cookie") != "" {
				t.Errorf("%q with the cookie %q gives %d: %s", path, sent, got.Code, got.Body)
			}
		}
	}
}

func TestALinkLetsOneBrowserIn(t *testing.T) {
	d := doorAt(t, "localhost:1")
	var next []string
	d.spent = func(_, link string) { next = append(next, link) }
	link := d.Link()
	_, cookie := enter(d)
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || cookie.Path == "/" || strings.Contains(link, cookie.Value) {
		t.Errorf("the cookie is %v", cookie)
	}
	if got := knock(d, http.MethodGet, link); got.Code != http.StatusUnauthorized {
		t.Errorf("a second browser gets %d", got.Code)
	}
	if got := knock(d, http.MethodGet, link, "Cookie", cookie.String()); got.Code != http.StatusOK || len(next) != 1 {
		t.Fatalf("the first browser gets %d; new links: %v", got.Code, next)
	}
	if got := knock(d, http.MethodGet, next[0]); got.Code != http.StatusOK {
		t.Errorf("the next link gives %d", got.Code)
	}
}

func TestEvenWithTheCookieOnlyOurOwnPageReads(t *testing.T) {
	d := doorAt(t, "127.0.0.1:1")
	base, cookie := enter(d)
	at := func(host string) string { return strings.Replace(base, "127.0.0.1", host, 1) }
	for _, c := range []struct {
		method, link, site, destination string
		want                            int
	}{
		{"GET", at("localhost:9000"), "same-origin", "script", http.StatusOK},
		{"GET", at("[::1]:9000"), "cross-site", "document", http.StatusOK},
		{"GET", at("rebound.example"), "", "", http.StatusMisdirectedRequest},
		{"GET", at("127.0.0.1.rebound.example"), "", "", http.StatusMisdirectedRequest},
		{"GET", at("192.0.2.1"), "", "", http.StatusMisdirectedRequest},
		{"GET", base + "main.js", "same-site", "script", http.StatusForbidden},
		{"GET", base, "cross-site", "iframe", http.StatusForbidden},
		{"GET", base + "../page.go", "", "", http.StatusNotFound},
		{"GET", base + "events?target=%ff", "", "", http.StatusBadRequest},
		{"POST", base, "", "", http.StatusMethodNotAllowed},
		{"HEAD", d.Link(), "", "", http.StatusMethodNotAllowed},
	} {
		got := knock(d, c.method, c.link, "Cookie", cookie.String(), "Sec-Fetch-Site", c.site, "Sec-Fetch-Dest", c.destination)
		if policy := got.Header().Get("Content-Security-Policy"); got.Code != c.want || !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%v gives %d, under %q", c, got.Code, policy)
		}
	}
}

func TestOffLoopbackThereIsAlwaysTLS(t *testing.T) {
	for _, listen := range []string{":1", "0.0.0.0:1", "[::]:1", "192.0.2.1:1"} {
		d := doorAt(t, listen)
		base, cookie := enter(d)
		if !strings.HasPrefix(base, "https://") || !cookie.Secure || d.certificate.IsCA || d.answersTo("rebound.example") {
			t.Errorf("%s gives %s, with the cookie %v", listen, base, cookie)
		}
	}
}

func TestAGivenCertificateIsServedAndNamesTheLink(t *testing.T) {
	certFile, keyFile := filepath.Join(t.TempDir(), "cert"), filepath.Join(t.TempDir(), "key")
	if _, err := NewSite("127.0.0.1:0", certFile, keyFile); err == nil || !strings.Contains(err.Error(), certFile) {
		t.Fatalf("with no such files: %v", err)
	}
	pair := must(selfSigned("status.example"))
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(pair.PrivateKey))})
	for path, content := range map[string][]byte{certFile: pki.EncodeCertificates(pair.Leaf), keyFile: keyPEM} {
		must(0, os.WriteFile(path, content, 0o600))
	}
	site := must(NewSite("127.0.0.1:0", certFile, keyFile))
	listener := must(site.Listen(t.Context()))
	door := NewDoor(New(t.Context(), nil), site, func(string, string) {})
	go func() { _ = site.Serve(t.Context(), listener, door) }()

	link := must(url.Parse(door.Link()))
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: pki.Pool(pair.Leaf), ServerName: link.Hostname()}}}
	request := must(http.NewRequest(http.MethodGet, link.String(), nil))
	request.URL.Host = listener.Addr().String() // the name is not looked up
	response, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	if shown := fmt.Sprintf("%x", sha256.Sum256(response.TLS.PeerCertificates[0].Raw)); response.StatusCode != http.StatusOK || shown != site.Fingerprint() {
		t.Errorf("%s gives %d, from %s and not %s", link, response.StatusCode, shown, site.Fingerprint())
	}
}

func FuzzNewSite(f *testing.F) {
	for _, seed := range []string{"", ":0", "localhost:80", "[::1]:1", "[::ffff:127.0.0.1]:1", "example.com:1", "10.0.0.1:1", "127.0.0.1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, listen string) {
		if site, err := NewSite(listen, "", ""); err == nil && site.tls == nil && !site.address.Addr().IsLoopback() {
			t.Errorf("%q would be served in the clear", listen)
		}
	})
}
