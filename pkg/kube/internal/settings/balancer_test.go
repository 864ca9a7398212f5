package settings

import (
	"fmt"
	"strings"
	"testing"
)

func TestIngressPortsTakeNumbersAndText(t *testing.T) {
	s := sound(t, `{ingress: {ports: {443: 30443, "80": "30080"}}, addons: {traefik: true}}`)
	if got := fmt.Sprintf("%v %s", s.Ingress.Ports.All(), s.ImagesInUse()["traefik"]); got != "[{80 30080} {443 30443}] "+string(s.Images.Traefik) {
		t.Errorf("got %s", got)
	}
	sound(t, "{ingress: {ports: {80: 8080}}, kubernetes: {extra_args: {kube-apiserver: {service-node-port-range: 8000-9000}}}}")
	if image, has := sound(t, "").ImagesInUse()["traefik"]; has {
		t.Errorf("%s is fetched although Traefik is off", image)
	}
}

func TestBalancerKeysThatGoTogether(t *testing.T) {
	for pillar, want := range map[string]string{
		"api: {lb: {stats: {enabled: true}}}":                                            "no default password",
		"api: {lb: {stats: {enabled: true, password: hunter2}}}":                         "8 or more",
		`api: {lb: {stats: {enabled: true, password: "hunter2\n  bind :80"}}}`:           "printable",
		"api: {lb: {stats: {enabled: true, password: 01234567}}}":                        "in quotes",
		"api: {lb: {address: 192.0.2.1, second_address: 192.0.2.1}}":                     "must differ",
		"addons: {traefik: true}":                                                        "must give Traefik a NodePort",
		"{addons: {traefik: true}, ingress: {ports: {80: 30080, 443: 30080}}}":           "of its own",
		`ingress: {ports: {80: 30080, "80": 30081}}`:                                     "write it one way",
		"{addons: {traefik: true}, ingress: {ports: {80: 32000}}, dex: {enabled: true}}": "dex:node_port",
	} {
		_, problems := Decode(over(t, pillar))
		if text := fmt.Sprint(problems.Err()); !strings.Contains(text, want) || strings.Contains(text, "hunter2") {
			t.Errorf("%s: got %s, want %s", pillar, text, want)
		}
	}
}
