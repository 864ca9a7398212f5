package http

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
)

// maxBody is how much of an answer is read.
const maxBody = 1 << 20

type requestArgs struct {
	Method      string            `arg:"method" default:"GET" doc:"The HTTP method."`
	Data        string            `arg:"data" doc:"The request's body."`
	Headers     map[string]string `arg:"header_dict" doc:"Request headers."`
	MoreHeaders map[string]string `arg:"headers" doc:"Another name for header_dict."`
	HeaderLines []string          `arg:"header_list" doc:"Request headers, as NAME: VALUE."`
	Params      map[string]string `arg:"params" doc:"Parameters to add to the URL."`
	Username    string            `arg:"username" doc:"For basic authentication."`
	Password    string            `arg:"password" doc:"For basic authentication."`
	Verify      bool              `arg:"verify_ssl" default:"true" doc:"Check the server's certificate."`
	CABundle    string            `arg:"ca_bundle" doc:"A file of the CAs to trust, in place of the system's."`
	Cert        []string          `arg:"cert" doc:"A file with a client certificate and its key, or a list of the two files."`
	Timeout     time.Duration     `arg:"timeout" default:"30s" doc:"The limit for one request."`
}

type answer struct {
	status int
	body   string
}

func (a *requestArgs) check(address string) error {
	if u, err := url.Parse(address); err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
		return errors.New("the address must be an http:// or https:// URL")
	}
	if len(a.Cert) > 2 {
		return errors.New("cert must be one file, or a certificate and a key")
	}
	if slices.ContainsFunc(a.HeaderLines, func(line string) bool { return !strings.Contains(line, ":") }) {
		return errors.New("each entry of header_list must be NAME: VALUE")
	}
	if a.Timeout == 0 {
		return errors.New("timeout must be more than 0")
	}
	return nil
}

// onlyLooks reports whether the request may be made while planning.
func (a *requestArgs) onlyLooks() bool {
	return strings.EqualFold(a.Method, http.MethodGet) || strings.EqualFold(a.Method, http.MethodHead)
}

func (a *requestArgs) send(ctx context.Context, address string) (answer, error) {
	config, err := a.tlsConfig()
	if err != nil {
		return answer{}, err
	}
	request, err := http.NewRequestWithContext(ctx, strings.ToUpper(a.Method), address, strings.NewReader(a.Data))
	if err != nil {
		return answer{}, err
	}
	a.addTo(request)
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	if a.Username != "" {
		request.SetBasicAuth(a.Username, a.Password)
	}
	client := http.Client{
		Timeout:   a.Timeout,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true},
	}
	response, err := client.Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		// The caller names the address.
		return answer{}, wrapped.Err
	} else if err != nil {
		return answer{}, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody))
	return answer{response.StatusCode, strings.ToValidUTF8(string(body), "\ufffd")}, errors.Join(err, response.Body.Close())
}

func (a *requestArgs) addTo(request *http.Request) {
	for _, headers := range []map[string]string{a.Headers, a.MoreHeaders} {
		for name, text := range headers {
			request.Header.Set(name, text)
		}
	}
	for _, line := range a.HeaderLines {
		name, text, _ := strings.Cut(line, ":")
		request.Header.Add(strings.TrimSpace(name), strings.TrimSpace(text))
	}
	if len(a.Params) > 0 {
		params := request.URL.Query()
		for name, text := range a.Params {
			params.Set(name, text)
		}
		request.URL.RawQuery = params.Encode()
	}
}

func (a *requestArgs) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: !a.Verify}
	if a.CABundle != "" {
		bundle, err := os.ReadFile(a.CABundle)
		if err != nil {
			return nil, fmt.Errorf("ca_bundle: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(bundle) {
			return nil, fmt.Errorf("ca_bundle: %s holds no certificate", a.CABundle)
		}
	}
	if len(a.Cert) > 0 {
		pair, err := tls.LoadX509KeyPair(a.Cert[0], a.Cert[len(a.Cert)-1])
		if err != nil {
			return nil, fmt.Errorf("cert: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}
