package page

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hakube/hakube/pkg/pki"
)

// Site is where the page is served, and whether with TLS.
type Site struct {
	address netip.AddrPort
	// origin has no port until Listen.
	origin      url.URL
	tls         *tls.Config
	certificate *x509.Certificate
}

// NewSite checks the operator's choices. Off loopback, with no files given, it makes a certificate.
func NewSite(listen, certFile, keyFile string) (*Site, error) {
	address, err := parseAddress(listen)
	if err != nil {
		return nil, err
	}
	s := &Site{address: address, origin: url.URL{Scheme: "http", Host: address.Addr().String()}}
	if address.Addr().IsLoopback() && certFile == "" {
		return s, nil
	}
	if address.Addr().IsUnspecified() {
		if s.origin.Host, err = os.Hostname(); err != nil {
			return nil, err
		}
	}
	var pair tls.Certificate
	if certFile == "" {
		pair, err = selfSigned(s.origin.Host)
	} else if pair, err = tls.LoadX509KeyPair(certFile, keyFile); err != nil {
		err = fmt.Errorf("cannot use the certificate %s with the key %s: %w", certFile, keyFile, err)
	}
	if err != nil {
		return nil, err
	}
	s.origin.Scheme, s.origin.Host, s.certificate = "https", nameIn(pair.Leaf, s.origin.Host, address.Addr()), pair.Leaf
	s.tls = &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS13}
	return s, nil
}

func parseAddress(text string) (netip.AddrPort, error) {
	numeric := text
	if port, named := strings.CutPrefix(text, "localhost:"); named {
		numeric = "127.0.0.1:" + port
	} else if strings.HasPrefix(text, ":") {
		numeric = "0.0.0.0" + text
	}
	address, err := netip.ParseAddrPort(numeric)
	if err != nil {
		return address, fmt.Errorf("--listen %q is not an IP address with a port, such as 127.0.0.1:4510 or :4510", text)
	}
	return address, nil
}

// nameIn gives the name for the link: one that the certificate holds, and else an address.
func nameIn(cert *x509.Certificate, wanted string, bound netip.Addr) string {
	if cert.VerifyHostname(wanted) == nil {
		return wanted
	} else if i := slices.IndexFunc(cert.DNSNames, func(name string) bool { return !strings.Contains(name, "*") }); i >= 0 {
		return cert.DNSNames[i]
	} else if len(cert.IPAddresses) > 0 {
		return cert.IPAddresses[0].String()
	} else if bound.IsUnspecified() {
		return "localhost"
	}
	return wanted
}

// selfSigned makes a certificate that can sign no other, so that trusting it costs a browser nothing else.
func selfSigned(host string) (pair tls.Certificate, err error) {
	key, err := pki.NewKey()
	if err != nil {
		return pair, err
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "hkmaster ui"}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}, BasicConstraintsValid: true,
	}
	if ip := net.ParseIP(host); ip != nil {
		template.IPAddresses = []net.IP{ip}
	} else {
		template.DNSNames = []string{host}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return pair, err
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

// Fingerprint is the SHA-256 of the certificate, as browsers show it. It is empty without TLS.
func (s *Site) Fingerprint() string {
	if s.certificate == nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(s.certificate.Raw))
}

// Listen takes the port. It comes before NewDoor.
func (s *Site) Listen(ctx context.Context) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.address.String())
	if err != nil {
		return nil, fmt.Errorf("%w: name another port with --listen", err)
	}
	s.origin.Host = net.JoinHostPort(s.origin.Host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	return listener, nil
}

// Serve returns when ctx ends, and closes the listener.
func (s *Site) Serve(ctx context.Context, listener net.Listener, door *Door) (err error) {
	server := &http.Server{
		Handler: door, TLSConfig: s.tls, ReadHeaderTimeout: 10 * time.Second, WriteTimeout: writeTimeout, IdleTimeout: time.Minute, MaxHeaderBytes: 64 << 10,
		DisableGeneralOptionsHandler: true,
		// A browser breaks off several handshakes before its user has accepted a certificate.
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if s.tls == nil {
		err = server.Serve(listener)
	} else {
		err = server.ServeTLS(listener, "", "")
	}
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}
