// Package vip tries the way that outside clients take to the API.
package vip

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/hakube/hakube/pkg/module/internal/hostfile"
	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/value"
)

// Module gives the function vip.check.
func Module() state.Module {
	return state.Module{Functions: []state.Function{
		state.Query("vip.check", "Ask the cluster's API whether it is ready, through a balancer and with no proxy.", check),
	}}
}

type checkArgs struct {
	Name    string        `arg:"name,required" doc:"The balancer's HOST:PORT."`
	CA      string        `arg:"ca" default:"/etc/hk/pki/ca.crt" doc:"The file of the cluster's authorities."`
	Timeout time.Duration `arg:"timeout" default:"5s" doc:"How long to wait for the answer."`

	host string
}

// Validate parses the name.
func (a *checkArgs) Validate() (err error) {
	if a.host, _, err = net.SplitHostPort(a.Name); err != nil || a.host == "" {
		return errors.New("name must be HOST:PORT")
	}
	return hostfile.Absolute(a.CA)
}

// check goes step by step, so that its error says which part of the way is at fault.
func check(ctx context.Context, _ *state.Env, args *checkArgs) (value.Value, error) {
	bundle, err := os.ReadFile(args.CA)
	if err != nil {
		return nil, err
	}
	trust := x509.NewCertPool()
	if !trust.AppendCertsFromPEM(bundle) {
		return nil, fmt.Errorf("%s holds no certificate", args.CA)
	}
	ctx, cancel := context.WithTimeout(ctx, args.Timeout)
	defer cancel()
	plain, err := new(net.Dialer).DialContext(ctx, "tcp", args.Name)
	if err != nil {
		return nil, fmt.Errorf("nothing takes a connection there: %w", err)
	}
	defer func() { _ = plain.Close() }()
	conn := tls.Client(plain, &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: trust, ServerName: args.host})
	if err := conn.HandshakeContext(ctx); err != nil {
		return nil, explainHandshake(err, args.host)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+args.Name+"/readyz", nil)
	if err != nil {
		return nil, err
	}
	over := &http.Transport{DisableKeepAlives: true, DialTLSContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil }}
	response, err := over.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("it leads to an API server, which gives no answer: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it leads to an API server that is not ready: /readyz answers %d", response.StatusCode)
	}
	return true, nil
}

func explainHandshake(err error, host string) error {
	if _, is := errors.AsType[x509.HostnameError](err); is {
		return fmt.Errorf("it shows a certificate that does not name %s, so it ends TLS itself, or leads to another server", host)
	} else if _, is := errors.AsType[x509.UnknownAuthorityError](err); is {
		return errors.New("it shows a certificate that is not this cluster's, so it ends TLS itself, or leads to another server")
	} else if _, is := errors.AsType[tls.RecordHeaderError](err); is {
		return errors.New("it does not answer in TLS, so it does not pass plain TCP to the masters")
	} else if _, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		return err
	}
	return fmt.Errorf("it takes the connection, but no API server answers behind it: %w", err)
}
