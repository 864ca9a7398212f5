package chaos

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Point is a place in a run.
type Point struct {
	Name, Step string
	// Saying, if set, is a regular expression for what the step says from then on.
	Saying string `json:",omitempty"`
	// leaverGone tells that the node being removed may be no part of the cluster any more.
	leaverGone bool
}

// Reached tells whether a step is at the point or past it. A watcher may not see each thing that a step says.
func (p Point) Reached(step *hakubev1.Step) bool {
	return step.GetId() == p.Step && (step.GetStatus() == hakubev1.Status_STATUS_SUCCEEDED ||
		step.GetStatus() == hakubev1.Status_STATUS_RUNNING && regexp.MustCompile(p.Saying).MatchString(step.GetComment()))
}

// stages are those of a node's turn.
var stages = []string{"cordon", "drain", "hand over", "check", "stop", "packages", "pre_reboot", "reboot", "states", "post_reboot", "health", "uncordon", "workloads", "release"}

const rollStep, membersStep = "Roll the nodes", "Change etcd's members"

// pointsOf gives them in the order in which a run passes them.
func pointsOf(work Work) []Point {
	switch work {
	case Bootstrap:
		return starts("Check the pillar and the machines", "Check the states", "Start etcd", "Wait for etcd", "Start the API servers", "Wait for the API servers",
			"Register the nodes", "Start the kubelets", "Wait for the nodes' services")
	case Reboots:
		return slices.Concat(starts("Stage the control plane's programs"),
			turn(rollStep, 1, "drain", "stop", "reboot", "states", "health", "workloads"),
			turn(rollStep, 2, "cordon", "drain", "stop", "reboot", "health"), turn(rollStep, 3, "drain", "reboot"))
	case Upgrade:
		const servers = "Upgrade the API servers"
		return slices.Concat(starts("Stage the control plane's programs", "Snapshot etcd"),
			turn(servers, 1, "states", "health"), turn(servers, 2, "states", "health"), turn(servers, 3, "states"),
			turn(rollStep, 1, "drain", "states"), turn(rollStep, 2, "stop"), turn(rollStep, 3, "health"))
	}
	late := starts("Tell the other nodes", "Update the API servers")
	for i := range late {
		late[i].leaverGone = true
	}
	const updating = "updating the API server|for kube-apiserver|change its leader|remove the member"
	members := []Point{
		{Name: "the learner's start", Step: membersStep, Saying: "starting etcd|catch up|" + updating},
		{Name: "the learner's promotion", Step: membersStep, Saying: "catch up|" + updating},
	}
	if work == Removal {
		members = append(members, Point{Name: "the leaver's relief", Step: membersStep, Saying: updating})
	}
	return slices.Concat(starts("Plan the removal", "Take the node out of service", membersStep), members, starts("Clean and forget the node"), late)
}

func starts(steps ...string) (points []Point) {
	for _, step := range steps {
		points = append(points, Point{Name: fmt.Sprintf("%q", step), Step: step})
	}
	return points
}

// turn gives the points at which the nth turn of a rolling step begins those stages.
func turn(step string, n int, names ...string) (points []Point) {
	for _, name := range names {
		later := strings.Join(stages[slices.Index(stages, name):], "|")
		points = append(points, Point{
			Name: fmt.Sprintf("%q, turn %d, %s", step, n, name), Step: step,
			Saying: fmt.Sprintf(`^(%d of \d done; \w+: (%s)|[%d-9] of \d done)`, n-1, later, n),
		})
	}
	return points
}
