package ansible

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

var (
	bracketed = regexp.MustCompile(`^\[([0-9a-fA-F:.]+)\](?::(\d+))?$`)
	withPort  = regexp.MustCompile(`^((?:[^:\[\]]|\[[^\]]*\])+):(\d+)$`)
	hostRange = regexp.MustCompile(`\[([0-9]*|[a-zA-Z]):([0-9]+|[a-zA-Z])(?::([0-9]+))?\]`)
	hostName  = regexp.MustCompile(`^[a-zA-Z0-9_][a-zA-Z0-9_.-]{0,252}$`)
)

const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

func isAddress(text string) bool {
	address, err := netip.ParseAddr(text)
	return err == nil && address.Zone() == ""
}

// Expand gives the hosts of a pattern, and the port after it or "".
func Expand(pattern string) (names []string, port string, _ error) {
	if m := bracketed.FindStringSubmatch(pattern); m != nil && isAddress(m[1]) {
		return m[1:2], m[2], nil
	} else if m := withPort.FindStringSubmatch(pattern); m != nil {
		pattern, port = m[1], m[2]
	}
	if len(pattern) > 300 {
		return nil, "", errors.New("the host's name is too long")
	}
	names, done := []string{""}, 0
	for _, at := range hostRange.FindAllStringIndex(pattern, -1) {
		steps, err := rangeOf(hostRange.FindStringSubmatch(pattern[at[0]:at[1]]))
		if err != nil {
			return nil, "", err
		} else if len(steps)*len(names) > MaxHosts {
			return nil, "", fmt.Errorf("its ranges give more than %d hosts", MaxHosts)
		}
		var longer []string
		for _, head := range names {
			for _, step := range steps {
				longer = append(longer, head+pattern[done:at[0]]+step)
			}
		}
		names, done = longer, at[1]
	}
	for i := range names {
		if names[i] += pattern[done:]; !hostName.MatchString(names[i]) && !isAddress(names[i]) {
			// What stands before a "=" is quoted alone, since a password may follow.
			start, _, _ := strings.Cut(pattern, "=")
			return nil, "", fmt.Errorf("%.64q is no host name, address or range such as w[01:10]", start)
		}
	}
	return names, port, nil
}

// rangeOf takes the match of hostRange. Both bounds are inclusive.
func rangeOf(m []string) (steps []string, _ error) {
	stride, err := strconv.Atoi(m[3])
	if m[3] == "" {
		stride = 1
	} else if err != nil || stride < 1 || stride > MaxHosts {
		return nil, fmt.Errorf("the range %s needs a stride from 1 to %d", m[0], MaxHosts)
	}
	first, last := strings.Index(letters, m[1]), strings.Index(letters, m[2])
	format := func(i int) string { return letters[i : i+1] }
	if m[1] == "" || first < 0 || last < 0 {
		from, fromErr := strconv.ParseUint("0"+m[1], 10, 31)
		to, toErr := strconv.ParseUint(m[2], 10, 31)
		if fromErr != nil || toErr != nil {
			return nil, fmt.Errorf("the range %s needs two letters, or two numbers of up to nine digits", m[0])
		}
		width := 0
		if len(m[1]) > 1 && m[1][0] == '0' {
			if width = len(m[1]); width != len(m[2]) {
				return nil, fmt.Errorf("the bounds of the range %s must have as many digits, since the first is padded", m[0])
			}
		}
		first, last, format = int(from), int(to), func(i int) string { return fmt.Sprintf("%0*d", width, i) }
	}
	if first > last {
		return nil, fmt.Errorf("the range %s runs backwards", m[0])
	} else if (last-first)/stride >= MaxHosts {
		return nil, fmt.Errorf("the range %s gives more than %d hosts", m[0], MaxHosts)
	}
	for i := first; i <= last; i += stride {
		steps = append(steps, format(i))
	}
	return steps, nil
}
