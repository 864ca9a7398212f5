package kube

import "github.com/hakube/hakube/pkg/orchestrate"

// StepTypes gives the steps that New adds, to be described and checked with no master. They cannot run.
func StepTypes() []orchestrate.StepType {
	k := new(kube)
	k.features = []feature{k.building(), k.snapshotting(), k.membership(), k.certificates(), k.joining(), k.updates(), k.backups(), k.frontDoor(), k.login(), k.proxying()}
	return k.StepTypes()
}
