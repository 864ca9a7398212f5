package hkmaster

import "testing"

func FuzzParseProxyAddress(f *testing.F) {
	for _, seed := range []string{proxyAddress, "localhost:0", "0.0.0.0:1", "[::ffff:127.0.0.1]:1", "[::1%lo]:1", "127.1.2.3:1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if address, err := parseProxyAddress(text); err == nil && address.Addr().String() != "127.0.0.1" {
			t.Errorf("%q would listen on %s", text, address)
		}
	})
}
