package vip

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hakube/hakube/pkg/pki"
)

func serve(t *testing.T, status int, start func(*httptest.Server)) *httptest.Server {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	start(server)
	t.Cleanup(server.Close)
	return server
}

func trusting(t *testing.T, der []byte) string {
	path := filepath.Join(t.TempDir(), "ca.crt")
	if err := os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCheckSaysWhichPartIsAtFault(t *testing.T) {
	withTLS, plain := (*httptest.Server).StartTLS, (*httptest.Server).Start
	ready, closed := serve(t, http.StatusOK, withTLS), serve(t, http.StatusOK, plain)
	noBackEnd := serve(t, http.StatusOK, func(s *httptest.Server) {
		s.TLS = &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) { return nil, hello.Conn.Close() }}
		s.StartTLS()
	})
	record, err := pki.NewAuthority("another")
	if err != nil {
		t.Fatal(err)
	}
	other, err := pki.LoadAuthority(record)
	if err != nil {
		t.Fatal(err)
	}
	ours, theirs := trusting(t, ready.Certificate().Raw), trusting(t, other.Certificates()[0].Raw)
	at := func(s *httptest.Server) string { return s.Listener.Addr().String() }
	_, port, _ := net.SplitHostPort(at(ready))
	cases := []struct{ name, ca, want string }{
		{at(ready), ours, "<nil>"},
		{at(ready), theirs, "not this cluster's"},
		{"localhost:" + port, ours, "does not name localhost"},
		{at(serve(t, http.StatusInternalServerError, withTLS)), ours, "not ready: /readyz answers 500"},
		{at(serve(t, http.StatusOK, plain)), ours, "does not answer in TLS"},
		{at(noBackEnd), ours, "no API server answers behind it"},
		{at(closed), ours, "nothing takes a connection"},
		{"127.0.0.1", ours, "HOST:PORT"},
	}
	closed.Close()
	for _, c := range cases {
		args := &checkArgs{Name: c.name, CA: c.ca, Timeout: time.Minute}
		err := args.Validate()
		if err == nil {
			_, err = check(t.Context(), nil, args)
		}
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
