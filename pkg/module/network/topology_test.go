package network

import (
	"strings"
	"testing"

	"github.com/hakube/hakube/pkg/state"
	"github.com/hakube/hakube/pkg/state/statetest"
	"github.com/hakube/hakube/pkg/value"
)

func TestTopology(t *testing.T) {
	m := statetest.New(t, state.Module{Functions: topology()})
	for line, want := range map[string]string{
		"calc_net 172.17.0.5 255.255.255.240":       "'172.17.0.0/28'",
		"calc_net 2a02:f6e:a000:80:84d8::1/64":      "'2a02:f6e:a000:80::/64'",
		"calc_net 10.1.2.3 8":                       "'10.0.0.0/8'",
		"calc_net 10.1.2.3":                         "'10.1.2.3/32'",
		"calc_net 10.1.2.3 255.0.255.0":             "must be an address and its mask",
		"convert_cidr 172.31.9.9/20":                "{'network': '172.31.0.0', 'netmask': '255.255.240.0', 'broadcast': '172.31.15.255'}",
		"ip_in_subnet 10.0.0.1 10.0.0.0/30":         "True",
		"ip_in_subnet [10.0.0.4,'::1'] 10.0.0.0/30": "False",
		"ip_in_subnet host 10.0.0.0/30":             "must be an IP address",
		"in_subnet 127.0.0.0/8":                     "False",
		"is_private 192.168.0.1":                    "True",
		"interface lo":                              "[{'address': '127.0.0.1', 'netmask': '255.0.0.0', 'broadcast': None, 'label': 'lo'}",
		"interfaces":                                "'lo': {'up': True, 'hwaddr': '00:00:00:00:00:00', 'inet': [",
		"interface_ip none":                         "there is no interface none",
		"routes ipx":                                "family must be",
	} {
		words := strings.Fields("network." + line)
		result, err := m.Call(t.Context(), words[0], words[1:]...)
		got := value.Repr(result.Value)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func FuzzRange(f *testing.F) {
	f.Add("10.1.2.3/255.255.0.0")
	f.Fuzz(func(t *testing.T, text string) {
		var r, again ipRange
		if r.UnmarshalValue(text, value.Origin{}) == nil && (again.UnmarshalValue(r.String(), value.Origin{}) != nil || again != r) {
			t.Errorf("%s reads as %s", r, again)
		}
	})
}
