package opening

import (
	"fmt"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"22/tcp":                       "tcp 22",
		" 8000-8100/UDP ":              "udp 8000-8100",
		"9100/tcp from 10.0.0.0/8":     "tcp 9100 10.0.0.0/8",
		"9100/sctp from fd00::1":       "sctp 9100 fd00::1/128",
		"ipip from nodes":              "4 nodes",
		"22":                           "with /tcp",
		"ssh":                          "with /tcp",
		"":                             "must be as in",
		"22/tcp, 80/tcp":               "must be as in",
		"0/tcp":                        "from 1 to 65535",
		"65536/tcp":                    "from 1 to 65535",
		"90-80/tcp":                    "rising range",
		"22/tcp from 10.0.0.1/8":       "by its first address",
		"22/tcp from node":             `did you mean "nodes"`,
		"22/tcp from fe80::1%eth0":     "must be from",
		"22/tcp from ::ffff:10.0.0.1":  "must be from",
		"22/tcp from 10.0.0.1 counter": "must be as in",
	} {
		o, err := Parse(text)
		got := strings.Join(strings.Fields(strings.TrimSuffix(fmt.Sprintln(o.Protocol, o.Ports(), o.Group, o.Network), "invalid Prefix\n")), " ")
		if err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %s, %v; want %s", text, got, err, want)
		}
	}
}

// What is accepted goes into nft's and firewalld's files as it is.
func FuzzParse(f *testing.F) {
	f.Add("8000-8100/udp from fd00::/8")
	f.Add("vrrp from balancers")
	f.Fuzz(func(t *testing.T, text string) {
		o, err := Parse(text)
		if err != nil {
			return
		}
		words := o.Protocol + o.Ports() + o.Group
		if o.Network.IsValid() {
			words += o.Network.String()
		}
		if o.Protocol == "" || o.Last < o.First || strings.Trim(words, "abcdefghijklmnopqrstuvwxyz0123456789-.:/") != "" {
			t.Errorf("%q gives %+v", text, o)
		}
	})
}
