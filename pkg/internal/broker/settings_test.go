package broker

import (
	"net"
	"strings"
	"testing"
)

var servers = map[string]string{
	"tls://N1.example.org:4223": "n1.example.org:4223", "nats://10.0.0.1": "10.0.0.1:4222", "n1": "n1:4222", "[fd00::1]": "[fd00::1]:4222",
	"": "", "ws://n1": "", "n1:0": "", "n1:99999": "", "n1/path": "", "n1,n2": "", "0.0.0.0": "", "fd00::1": "", `[fe80::1%"]`: "", "u:p@n1": "", `n1"`: "",
}

func TestParseServer(t *testing.T) {
	for text, want := range servers {
		if s, err := parseServer(text); (err == nil) != (want != "") || err == nil && net.JoinHostPort(s.Host, s.Port) != want {
			t.Errorf("%q gave %v, %v; want %q", text, s, err, want)
		}
	}
}

func FuzzParseServer(f *testing.F) {
	for text := range servers {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parseServer(text)
		if err != nil {
			return
		}
		address := net.JoinHostPort(s.Host, s.Port)
		if again, err := parseServer(address); err != nil || again != s || strings.ContainsAny(address, "\"\\\n$, ") {
			t.Errorf("%q gave %q, which is not safe in a configuration, or reads as %v, %v", text, address, again, err)
		}
	})
}
