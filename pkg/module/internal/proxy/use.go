package proxy

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"net/url"

	"golang.org/x/net/http/httpproxy"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

func setting(env *state.Env, key string) string {
	given, _ := value.Lookup(env.Pillar, "proxy:"+key, ":")
	text, _ := given.(string)
	return text
}

// CA is the PEM text of the authorities to trust beside the system's, or "".
func CA(env *state.Env) string { return setting(env, "ca") }

// Environment gives the settings as variables, which unlike arguments keep a password from other users.
func Environment(env *state.Env) []string {
	address := setting(env, "url")
	if address == "" {
		return nil
	}
	return []string{"http_proxy=" + address, "https_proxy=" + address, "no_proxy=" + Exclusions(env)}
}

// Client follows the settings, and keeps no connection open.
func Client(env *state.Env) *http.Client {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, DisableCompression: true}
	if address := setting(env, "url"); address != "" {
		choose := (&httpproxy.Config{HTTPProxy: address, HTTPSProxy: address, NoProxy: Exclusions(env)}).ProxyFunc()
		transport.Proxy = func(r *http.Request) (*url.URL, error) { return choose(r.URL) }
	}
	if ca := CA(env); ca != "" {
		roots, err := x509.SystemCertPool()
		if err != nil {
			roots = x509.NewCertPool()
		}
		roots.AppendCertsFromPEM([]byte(ca))
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	return &http.Client{Transport: transport}
}
