package api

import (
	"errors"
	"net"
	"net/http"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestAStalledServerIsLeftUnlessItIsReady(t *testing.T) {
	for _, readiness := range []int{http.StatusOK, http.StatusInternalServerError} {
		arrived, release := make(chan bool), make(chan bool)
		client := serve(t, func(r *http.Request) (int, string) {
			if r.URL.Path == "/readyz" {
				<-arrived
				defer close(release)
				return readiness, ""
			}
			close(arrived)
			<-release
			if readiness != http.StatusOK {
				<-r.Context().Done()
			}
			return http.StatusNotFound, ""
		})
		client.stalls.after = time.Millisecond
		_, err := client.Node(t.Context(), "w1")
		if left := errors.Is(err, net.ErrClosed); left == (readiness == http.StatusOK) || !left && !apierrors.IsNotFound(err) {
			t.Errorf("with a /readyz of %d the request got %v", readiness, err)
		}
	}
}
