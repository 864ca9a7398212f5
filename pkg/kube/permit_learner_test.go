package kube

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/hakube/hakube/pkg/kube/etcd"
)

func TestOnlyAMemberThatSaysItIsALearnerRestartsAsOne(t *testing.T) {
	for health, want := range map[error]bool{etcd.ErrLearner: true, nil: false, errors.New("silence"): false} {
		synctest.Test(t, func(t *testing.T) {
			if err := awaitNoVote(t.Context(), func(context.Context) error { return health }); (err == nil) != want {
				t.Errorf("with the health %v: got %v", health, err)
			}
		})
	}
}
