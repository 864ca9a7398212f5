package kube

import (
	"testing"

	"github.com/hakube/hakube/pkg/master"
)

func TestLintKnowsEveryStep(t *testing.T) {
	k, err := New(master.Parts{DataDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := len(StepTypes()), len(k.StepTypes()); got != want {
		t.Errorf("StepTypes has %d of the %d steps: give it the features that New has", got, want)
	}
}
