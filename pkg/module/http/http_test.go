package http

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/hakube/hakube/pkg/state/statetest"
)

// warmingUp answers 503 to the first requests.
func warmingUp(t *testing.T, failures int32) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) <= failures {
			http.Error(w, "etcd not ready", http.StatusServiceUnavailable)
			return
		}
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintf(w, "ok %s %s%s", r.Method, r.Header.Get("X-Word"), body)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestWait(t *testing.T) {
	url, _ := warmingUp(t, 4)
	m := statetest.New(t, Module())
	text := "up: {http.wait_for_successful_query: [name: '" + url + "', status: 200, match: ok]}"
	m.Apply(text, "up=would", "test=True")
	m.Apply(text, "up=same")
}

func TestExpiredWaitSaysWhatItLastSaw(t *testing.T) {
	url, requests := warmingUp(t, 1<<30)
	run := statetest.New(t, Module()).Apply(
		"up: {http.wait_for_successful_query: [name: '"+url+"', status: [200, 204], wait_for: 1, request_interval: 60]}", "up=failed")
	statetest.Contains(t, run[0].Comment, "1s", url, "status 503", "etcd not ready")
	if requests.Load() > 2 {
		t.Errorf("%d requests, despite request_interval", requests.Load())
	}
}

func TestTestModeSendsNothingThatCouldChange(t *testing.T) {
	url, requests := warmingUp(t, 0)
	m := statetest.New(t, Module())
	text := "post: {http.query: [name: '" + url + "', method: post, data: b, header_dict: {X-Word: a}, match: '^ok POST ab$', match_type: pcre]}"
	m.Apply(text, "post=would", "test=True")
	m.Apply(text, "post=same")
	if requests.Load() != 1 {
		t.Errorf("%d requests", requests.Load())
	}
	m.Apply("get: {http.query: [name: '"+url+"', match: 'o.']}", "get=failed")
	m.Refuse("get: {http.query: [name: '"+url+"']}", "give status or match")
}

func TestCertificateIsVerified(t *testing.T) {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	m := statetest.New(t, Module())
	m.Write("ca", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})), 0o644)
	m.Apply(fmt.Sprintf(`
unknown: {http.query: [name: "%s", status: 404]}
trusted: {http.query: [name: "%[1]s", status: 404, ca_bundle: "@DIR@/ca"]}
unchecked: {http.query: [name: "%[1]s", status: 404, verify_ssl: false]}
`, server.URL), "unknown=failed trusted=same unchecked=same")
}

func TestStatusPatternAndPatience(t *testing.T) {
	url, _ := warmingUp(t, 2)
	statetest.New(t, Module()).Apply(
		"up: {http.query: [name: '"+url+"', status: '^2', status_type: pcre, wait_for: 60, header_list: ['X-Word: a'], match: GET a]}", "up=same")
}
