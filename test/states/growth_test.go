package states

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkRender compiles a worker's states twice and renders their files, as that worker would.
func BenchmarkRender(b *testing.B) {
	for _, nodes := range []int{1000, 5000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) {
			ids := []string{"m1", "m2", "m3"}
			for i := range nodes - len(ids) {
				ids = append(ids, fmt.Sprint("w", i))
			}
			c := planned(b, strings.Join(ids, " "), "network: {pod_cidr: 10.128.0.0/9}")
			for b.Loop() {
				if lines := strings.Count(c.render("w1").files["/etc/hosts"], "\n"); lines < nodes {
					b.Fatalf("the hosts block has %d lines", lines)
				}
			}
		})
	}
}
