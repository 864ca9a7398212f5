package registries

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/value"
)

const (
	// hub is the name that images have; hubHost is where they are.
	hub     = "docker.io"
	hubHost = "registry-1.docker.io"
	// usualPort is the one on which a registry listens unless told otherwise.
	usualPort = ":5000"
)

var (
	hubAliases  = []string{hub, hubHost, "index.docker.io", "registry.hub.docker.com"}
	namePattern = regexp.MustCompile(`^([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)*[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)
	pathPattern = regexp.MustCompile(`^[A-Za-z0-9._~+-]+$`)
)

// URL is a registry's address in one spelling, which needs no escaping in TOML or in a file's name.
type URL struct {
	Scheme string
	// Host is in lower case, has brackets around IPv6, and has a port unless that is the scheme's own.
	Host string
	// Path is empty, or starts with a slash and does not end in one.
	Path string
	// impliedPort is the scheme's own port, with its colon, if that was typed.
	impliedPort string
}

func (u URL) String() string { return u.Scheme + "://" + u.Host + u.Path }

// IsAPIRoot tells that the path has the API's "v2" in it, so that containerd must add none.
func (u URL) IsAPIRoot() bool { return slices.Contains(strings.Split(u.Path, "/"), "v2") }

// UnmarshalValue implements schema.Unmarshaler.
func (u *URL) UnmarshalValue(v value.Value, _ value.Origin) (err error) {
	text, ok := v.(string)
	if !ok {
		return fmt.Errorf("must be text such as registry.example.com:5000, not %s; an IPv6 address needs quotes", value.Kind(v))
	}
	*u, err = parseURL(text)
	return err
}

// parseURL quotes nothing in its errors, since text may hold a password.
func parseURL(text string) (URL, error) {
	scheme, rest, typed := strings.Cut(strings.TrimSpace(text), "://")
	if !typed {
		scheme, rest = "https", scheme
	}
	u := URL{Scheme: strings.ToLower(scheme)}
	own, known := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	if !known {
		return URL{}, errors.New("must start with https:// or http://, or with the host")
	} else if strings.Contains(rest, "@") {
		return URL{}, errors.New("must hold no user or password: use the keys username and password")
	}
	authority, path, _ := strings.Cut(rest, "/")
	host, port, err := splitAuthority(strings.ToLower(authority))
	if err != nil {
		return URL{}, err
	}
	if port == own {
		u.impliedPort, port = port, ""
	}
	if u.Host = host + port; slices.Contains(hubAliases, u.Host) {
		u.Host, u.impliedPort = hubHost, ""
	}
	for segment := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '/' }) {
		if !pathPattern.MatchString(segment) || strings.Trim(segment, ".") == "" {
			return URL{}, errors.New("must have a path of letters, digits and ._~+-, with no tag or query")
		}
		u.Path += "/" + segment
	}
	return u, nil
}

// splitAuthority gives the port with its colon.
func splitAuthority(text string) (host, port string, _ error) {
	host = text
	if address, err := netip.ParseAddr(text); err == nil && address.Is6() {
		host = "[" + text + "]"
	} else if colon := strings.LastIndexByte(text, ':'); colon > strings.LastIndexByte(text, ']') {
		number, err := strconv.ParseUint(text[colon+1:], 10, 16)
		if err != nil || number == 0 {
			return "", "", errors.New("must have a port from 1 to 65535, or none")
		}
		host, port = text[:colon], fmt.Sprint(":", number)
	}
	const longest = 249 // with a port, the most that a folder's name may have
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	switch {
	case err == nil && address.Is4() && host == address.String():
	case err == nil && address.Is6() && address.Zone() == "" && host == "["+strings.Trim(host, "[]")+"]":
		host = "[" + address.String() + "]"
	// Digits and dots alone are a mistyped address.
	case len(host) > longest || !namePattern.MatchString(host) || strings.Trim(host, "0123456789.") == "":
		return "", "", errors.New("must name a host: a DNS name, an IPv4 address, or an IPv6 address in brackets")
	}
	return host, port, nil
}

// names gives what images from this registry are called by.
func (u URL) names() []string {
	switch {
	case u.Host == hubHost:
		return []string{hub}
	case u.impliedPort != "":
		return []string{u.Host, u.Host + u.impliedPort}
	}
	return []string{u.Host}
}

// twin gives the host on port 5000 for one with no port, and the reverse; else "".
func twin(host string) string {
	if bare, ok := strings.CutSuffix(host, usualPort); ok && !slices.Contains(hubAliases, bare) {
		return bare
	} else if host == hubHost || strings.LastIndexByte(host, ':') > strings.LastIndexByte(host, ']') {
		return ""
	}
	return host + usualPort
}
