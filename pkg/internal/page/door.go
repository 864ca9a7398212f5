package page

import (
	"crypto/rand"
	"crypto/subtle"
	"crypto/x509"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
)

const cookieName = "hakube-page"

var guardHeaders = map[string]string{
	// With Trusted Types and no policy, the browser itself refuses to read a string as HTML.
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "no-referrer",
	"X-Content-Type-Options":       "nosniff",
}

// Door lets in only the browsers that have come by one of its links.
type Door struct {
	inside http.Handler
	origin url.URL
	// certificate is nil on loopback.
	certificate *x509.Certificate
	// prefix is the cookie's path. Cookies know no ports, so with the path "/" any
	// other user's server on this machine could collect it.
	prefix string
	// session is the cookie's value.
	session string
	spent   func(by, nextLink string)

	mu    sync.Mutex
	token string
}

// NewDoor guards inside, which is served at site. spent is told when a link has been used, and gets the next.
func NewDoor(inside http.Handler, site *Site, spent func(by, nextLink string)) *Door {
	prefix := "/" + strings.ToLower(rand.Text()[:16])
	return &Door{
		inside: http.StripPrefix(prefix, inside), origin: site.origin, certificate: site.certificate,
		prefix: prefix, session: rand.Text(), spent: spent, token: rand.Text(),
	}
}

// Link lets one browser in.
func (d *Door) Link() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	link := d.origin
	link.Path, link.RawQuery = d.prefix+"/", "token="+d.token
	return link.String()
}

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, text := range guardHeaders {
		w.Header().Set(name, text)
	}
	switch {
	case !d.answersTo(r.Host):
		http.Error(w, "This server does not go by that name.", http.StatusMisdirectedRequest)
	case r.Method != http.MethodGet:
		w.Header().Set("Allow", http.MethodGet)
		http.Error(w, "Only GET is allowed.", http.StatusMethodNotAllowed)
	case fromAnotherPage(r):
		http.Error(w, "Another page may not load this one.", http.StatusForbidden)
	case strings.HasPrefix(r.URL.Path, d.prefix+"/") && (d.knows(r) || d.admit(w, r)):
		d.inside.ServeHTTP(w, r)
	default:
		http.Error(w, "A link works once. Open the last one that the command printed.", http.StatusUnauthorized)
	}
}

// answersTo refuses the names that a stranger could have pointed here. It takes any port, for the sake of ssh -L.
func (d *Door) answersTo(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback() || d.certificate != nil
	}
	return strings.EqualFold(host, "localhost") || d.certificate != nil && d.certificate.VerifyHostname(host) == nil
}

// fromAnotherPage allows a followed link. It also stops pages on other ports, which SameSite does not.
func fromAnotherPage(r *http.Request) bool {
	return slices.Contains([]string{"cross-site", "same-site"}, r.Header.Get("Sec-Fetch-Site")) && r.Header.Get("Sec-Fetch-Dest") != "document"
}

func (d *Door) knows(r *http.Request) bool {
	return slices.ContainsFunc(r.CookiesNamed(cookieName), func(c *http.Cookie) bool { return same(c.Value, d.session) })
}

// admit exchanges the token for the cookie.
func (d *Door) admit(w http.ResponseWriter, r *http.Request) bool {
	if r.URL.Path != d.prefix+"/" || !d.spend(r.URL.Query().Get("token")) {
		return false
	}
	http.SetCookie(w, &http.Cookie{
		Name: cookieName, Value: d.session, Path: d.prefix + "/", HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: d.certificate != nil,
	})
	d.spent(r.RemoteAddr, d.Link())
	return true
}

func (d *Door) spend(token string) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !same(token, d.token) {
		return false
	}
	d.token = rand.Text()
	return true
}

func same(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
