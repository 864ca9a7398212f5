package inventory

import (
	"errors"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"github.com/hakube/hakube/pkg/inventory/internal/ansible"
)

// The functions here check one value of the own format, in a file or as an answer, and give its usual spelling.

const dnsLabel = `[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?`

var (
	dnsName = regexp.MustCompile(`^` + dnsLabel + `(?:\.` + dnsLabel + `)*$`)
	// numeric is what was meant as an address, if it is none.
	numeric  = regexp.MustCompile(`(?:^|\.)\d+$`)
	sshHost  = regexp.MustCompile(`^[\w:][\w.:%-]*$`)
	sshUser  = regexp.MustCompile(`^\w[\w.@+-]*$`)
	sshJump  = regexp.MustCompile(`^\w[\w.@+:,\[\]-]*$|^\[[\w.@+:,\[\]-]+$`)
	keyFile  = regexp.MustCompile(`^[^\p{C}\p{Pi}\p{Pf}]+$`)
	ascii    = regexp.MustCompile(`^[!-~]*$`)
	errPort  = errors.New("must be a port from 1 to 65535")
	errNoDNS = errors.New("must be an IP address or a DNS name, with no port")
)

// ParseID takes a host's id.
func ParseID(text string) (string, error) {
	id, err := ParseName(text)
	if err != nil || len(id) > 63 || strings.Contains(id, ":") {
		return "", errors.New(`must be a name of up to 63 letters, digits, "-" and "."`)
	}
	return id, nil
}

// ParseAddress takes an IP address that other machines could reach.
func ParseAddress(text string) (string, error) {
	address, err := netip.ParseAddr(text)
	if address = address.Unmap(); err != nil || address.Zone() != "" {
		return "", errors.New("must be an IP address, with no prefix length or port")
	} else if !address.IsGlobalUnicast() {
		return "", errors.New("must be an address at which other machines can reach it")
	}
	return address.String(), nil
}

// ParseName takes an IP address or a DNS name.
func ParseName(text string) (string, error) {
	if address, err := netip.ParseAddr(text); err == nil && address.Zone() == "" {
		return address.Unmap().String(), nil
	}
	name := strings.ToLower(text)
	if !ascii.MatchString(text) || !dnsName.MatchString(name) || numeric.MatchString(name) || len(name) > 253 {
		return "", errNoDNS
	}
	return name, nil
}

// ParsePort takes a TCP port.
func ParsePort(text string) (uint16, error) {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return 0, errPort
	}
	return uint16(port), nil
}

// ParseSSHHost takes what ssh is to connect to, which may be a name from its configuration.
func ParseSSHHost(text string) (string, error) {
	if _, err := netip.ParseAddr(text); err == nil || sshHost.MatchString(text) && !strings.Contains(text, ":") {
		return text, nil
	}
	return "", errors.New("must be a name or an address, with no user and no port")
}

// ParseSSHUser takes the name with which ssh logs in.
func ParseSSHUser(text string) (string, error) { return matching(sshUser, text, "a user's name") }

// ParseSSHJump takes a jump host, or several with commas.
func ParseSSHJump(text string) (string, error) { return matching(sshJump, text, "[USER@]HOST[:PORT]") }

func parseKeyFile(text string) (string, error) {
	return matching(keyFile, text, "a file's path, with no curly quotes")
}

func matching(pattern *regexp.Regexp, text, want string) (string, error) {
	if !pattern.MatchString(text) {
		return "", errors.New("must be " + want)
	}
	return text, nil
}

// ExpandHosts gives the hosts of a pattern such as "w[01:10]:2222", with the port or 0.
func ExpandHosts(pattern string) (hosts []string, port uint16, _ error) {
	hosts, typed, err := ansible.Expand(pattern)
	if err == nil && typed != "" {
		if port, err = ParsePort(typed); err != nil {
			err = errors.New(`what follows ":" ` + err.Error())
		}
	}
	return hosts, port, err
}
