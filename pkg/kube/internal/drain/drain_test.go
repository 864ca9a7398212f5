package drain

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	web   = "apps/v1 ReplicaSet web"
	agent = "apps/v1 DaemonSet agent"
	apps  = "/apis/apps/v1/namespaces/ns/"
)

var overBudget = metav1.Status{Code: http.StatusTooManyRequests, Message: "Cannot evict pod", Details: &metav1.StatusDetails{
	Causes: []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: "The disruption budget keep-web needs 1 healthy pods and has 1 currently"}},
}}

func selecting(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

func (c *cluster) addBudget(name string, selector *metav1.LabelSelector) {
	c.budgets = append(c.budgets, policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: policyv1.PodDisruptionBudgetSpec{Selector: selector}})
}

func TestCordon(t *testing.T) {
	c, ctx := newCluster(t), t.Context()
	for _, on := range []bool{true, true, false} {
		if err := c.drain().SetCordon(ctx, on); err != nil || must(c.drain().Cordoned(ctx)) != on {
			t.Errorf("cordon %t: %v", on, err)
		}
	}
	gone := On(c.client, "gone")
	if got := fmt.Sprint(must(gone.Cordoned(ctx)), gone.SetCordon(ctx, false), gone.SetCordon(ctx, true)); got != "false <nil> not found" {
		t.Errorf("with no Node object: %s", got)
	}
}

func TestPodsAreChosenAsKubectlDoes(t *testing.T) {
	c := newCluster(t, pod("web-1", web), pod("web-2", web, elsewhere), pod("haproxy", "", mirror, scratch),
		pod("agent-1", agent, scratch), pod("agent-0", agent, finished), pod("done", "", finished, scratch))
	c.objects[apps+"daemonsets/agent"] = appsv1.DaemonSet{}
	n, waiting := c.drain(), "pod ns/web-1 is terminating; pod ns/agent-0 is terminating; pod ns/done is terminating"
	c.expect(t, n.Check(t.Context(), Rules{}), "<nil>")
	c.expect(t, n.Evict(t.Context(), Rules{}), waiting, "evict web-1", "evict agent-0", "evict done")
	c.expect(t, n.Evict(t.Context(), Rules{}), waiting)
	c.expect(t, c.drain().Evict(t.Context(), Rules{}), waiting)
	c.finishRemovals()
	c.expect(t, n.Evict(t.Context(), Rules{}), "<nil>")
}

func TestNothingLeavesUnlessTheRulesAllowAll(t *testing.T) {
	c := newCluster(t, pod("web-1", web), pod("bare", ""), pod("orphan", agent), pod("cache", web, scratch), pod("going", "", ending))
	const (
		bare = "pods with no controller (ns/bare, ns/orphan): move them, or set update:drain:bare_pods: delete"
		data = "pods with emptyDir data (ns/cache): move them, or set update:drain:empty_dir: delete"
	)
	n := c.drain()
	for rules, want := range map[Rules]string{{}: bare + "; " + data, {DeleteBarePods: true}: data, {DeleteEmptyDir: true}: bare} {
		for _, err := range []error{n.Check(t.Context(), rules), n.Evict(t.Context(), rules), n.Delete(t.Context(), rules)} {
			c.expect(t, err, errForbidden.Error()+": "+want)
			if !Refused(fmt.Errorf("wrapped: %w", err)) {
				t.Errorf("not Refused: %v", err)
			}
		}
	}
	if err := n.Evict(t.Context(), Rules{true, true}); Refused(err) || len(c.removals) != 4 {
		t.Errorf("got %v after %q", err, c.removals)
	}
}

func TestAServerErrorDoesNotOrphanADaemonSetsPod(t *testing.T) {
	c := newCluster(t, pod("agent-1", agent))
	c.objects[apps+"daemonsets/agent"] = metav1.Status{Code: http.StatusInternalServerError, Message: "leader changed"}
	c.expect(t, c.drain().Evict(t.Context(), Rules{true, true}), "leader changed")
}

func TestABudgetIsNamedAndNotPestered(t *testing.T) {
	c := newCluster(t, pod("job-1", "batch/v1 Job job"), pod("web-1", web))
	c.addBudget("keep-web", selecting("web"))
	c.refusals["evict web-1"] = overBudget
	n, blocked := c.drain(), "pod ns/web-1 cannot be evicted: The disruption budget keep-web needs 1 healthy pods and has 1 currently"
	c.expect(t, n.Evict(t.Context(), Rules{}), blocked+"; pod ns/job-1 is terminating", "evict job-1", "evict web-1")
	c.finishRemovals()
	c.expect(t, n.Evict(t.Context(), Rules{}), blocked)
	c.now = c.now.Add(askAgainAfter)
	c.expect(t, n.Evict(t.Context(), Rules{}), blocked, "evict web-1")
	c.expect(t, n.Evict(t.Context(), Rules{}), blocked)
	clear(c.refusals)
	c.budgets[0].ResourceVersion = "2"
	c.expect(t, n.Evict(t.Context(), Rules{}), "pod ns/web-1 is terminating", "evict web-1")
}

func TestAnEvictionThatBrokeOffIsExplained(t *testing.T) {
	c := newCluster(t, pod("web-1", web))
	c.addBudget("keep-web", selecting("web"))
	c.budgets[0].Status.DisruptedPods = map[string]metav1.Time{"web-1": {Time: c.now}}
	c.refusals["evict web-1"] = overBudget
	c.expect(t, c.drain().Evict(t.Context(), Rules{}), "pod ns/web-1 cannot be evicted: The disruption budget keep-web needs 1 healthy pods and has 1 currently"+
		"; an earlier eviction of it broke off, and the budget counts it as gone for two minutes", "evict web-1")
}

func TestOverlappingBudgetsAreNamed(t *testing.T) {
	c := newCluster(t, pod("web-1", web))
	c.addBudget("keep-web", selecting("web"))
	c.addBudget("keep-all", &metav1.LabelSelector{})
	c.addBudget("keep-db", selecting("db"))
	c.addBudget("keep-none", nil)
	c.refusals["evict web-1"] = metav1.Status{Code: http.StatusInternalServerError, Message: "more than one"}
	c.expect(t, c.drain().Evict(t.Context(), Rules{}), "pod ns/web-1 cannot be evicted: more than one (its disruption budgets: keep-web, keep-all)", "evict web-1")
}

func TestAPodThatIgnoresTheCordonIsChasedOnlyForItsBudget(t *testing.T) {
	c := newCluster(t, pod("web-1", web))
	n := c.drain()
	c.expect(t, n.Evict(t.Context(), Rules{}), "pod ns/web-1 is terminating", "evict web-1")
	c.finishRemovals()
	c.pods = append(c.pods, pod("web-2", web), pod("late", "batch/v1 Job job"))
	c.expect(t, n.Evict(t.Context(), Rules{}), "pod ns/late is terminating", "evict late")
	c.finishRemovals()
	c.expect(t, n.Evict(t.Context(), Rules{}), "<nil>")
	c.addBudget("keep-web", selecting("web"))
	c.expect(t, n.Evict(t.Context(), Rules{}), "pod ns/web-2 is terminating", "evict web-2")
}

func TestForcingPassesBudgetsAndEndsWithTheGracePeriod(t *testing.T) {
	c := newCluster(t, pod("web-1", web))
	c.pod("web-1").Finalizers = []string{"example.com/hold"}
	c.refusals["evict web-1"] = overBudget
	c.refusals["delete web-1"] = metav1.Status{Code: http.StatusForbidden, Message: "a webhook says no"}
	n, waiting := c.drain(), "pod ns/web-1 is terminating (finalizers: example.com/hold)"
	c.expect(t, n.Delete(t.Context(), Rules{}), "pod ns/web-1 cannot be deleted: a webhook says no", "delete web-1")
	delete(c.refusals, "delete web-1")
	c.expect(t, n.Delete(t.Context(), Rules{}), waiting, "delete web-1")
	c.pods = append(c.pods, pod("web-2", web))
	c.now = c.now.Add(30 * time.Second)
	c.expect(t, n.Delete(t.Context(), Rules{}), waiting)
	c.now = c.now.Add(time.Second)
	c.expect(t, n.Delete(t.Context(), Rules{}), "<nil>")
	c.expect(t, n.Evict(t.Context(), Rules{}), waiting)
}

func TestForcingWaitsForAPodThatCameBackAndWasEvicted(t *testing.T) {
	c := newCluster(t, pod("web-1", web))
	c.addBudget("keep-web", selecting("web"))
	n := c.drain()
	c.expect(t, n.Evict(t.Context(), Rules{}), "pod ns/web-1 is terminating", "evict web-1")
	c.pods[0] = pod("web-2", web)
	c.expect(t, n.Evict(t.Context(), Rules{}), "pod ns/web-2 is terminating", "evict web-2")
	c.expect(t, n.Delete(t.Context(), Rules{}), "pod ns/web-2 is terminating")
}

func TestABlockedPodIsNamedHoweverFullTheNode(t *testing.T) {
	c := newCluster(t)
	for i := range 30 {
		c.pods = append(c.pods, pod(fmt.Sprint("web-", i), web))
	}
	c.refusals["evict web-29"] = overBudget
	if got := fmt.Sprint(c.drain().Evict(t.Context(), Rules{})); !strings.HasPrefix(got, "pod ns/web-29 cannot") || !strings.HasSuffix(got, "; and 20 more") {
		t.Errorf("got %s", got)
	}
}
