package api

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestDeleteActsOnceAndNeverInATest(t *testing.T) {
	var discovery oneConfigMap
	deletions, gone := 0, false
	client := serve(t, func(r *http.Request) (int, string) {
		if !strings.HasSuffix(r.URL.Path, "/configmaps/a") || gone {
			return discovery.answer(r)
		} else if r.Method == http.MethodDelete {
			deletions++
		}
		return http.StatusOK, fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "deletionTimestamp": %s}}`,
			map[bool]string{false: "null", true: `"2030-01-01T00:00:00Z"`}[deletions > 0])
	})
	o := Named("v1", "ConfigMap", "default", "a")
	for i, pass := range []struct {
		test, gone, deleted, ending bool
		deletions                   int
	}{{test: true, deleted: true}, {deleted: true, ending: true, deletions: 1}, {ending: true, deletions: 1}, {gone: true, deletions: 1}} {
		gone = pass.gone
		deleted, err := client.Delete(t.Context(), o, pass.test)
		if ending := client.NotEnding(t.Context(), o); err != nil || deleted != pass.deleted || deletions != pass.deletions || (ending != nil) != pass.ending {
			t.Errorf("pass %d: deleted %t, %v, after %d deletions; ending: %v", i, deleted, err, deletions, ending)
		}
	}
	if deleted, err := client.Delete(t.Context(), Named("a.test/v1", "Unknown", "", "a"), false); deleted || err != nil {
		t.Errorf("a kind that is not defined: %t, %v", deleted, err)
	}
}
