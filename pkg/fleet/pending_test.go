package fleet

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

type noBus struct{}

func (noBus) Emit(string, any) {}
func (noBus) Kick(string)      {}

func TestApplicationsAreLimitedInNumberAndAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		check := func(errs ...error) {
			t.Helper()
			if err := errors.Join(errs...); err != nil {
				t.Fatal(err)
			}
		}
		s, err := store.Open(filepath.Join(t.TempDir(), "db"))
		key, keyErr := pki.NewKey()
		check(err, keyErr)
		defer func() { _ = s.Close() }()
		f, err := Open(s, nil, noBus{})
		csr, csrErr := pki.NewRequest(key)
		check(err, csrErr)
		apply := func(id string) error {
			_, err := f.Apply(&hakubev1.EnrolRequest{Id: id, Csr: csr})
			return err
		}
		var applying sync.WaitGroup
		errs := make([]error, maxPending)
		for i := range errs {
			applying.Go(func() { errs[i] = apply(fmt.Sprint("n", i)) })
		}
		applying.Wait()
		check(errs...)
		if err := apply("late"); err == nil || !strings.Contains(err.Error(), "already waiting") {
			t.Fatalf("one too many: %v", err)
		}

		go f.ExpireApplications(t.Context())
		time.Sleep(pendingAge / 2)
		check(apply("n0"), f.Accept("n1", nil, ""), f.Reject("n2"))
		time.Sleep(pendingAge/2 + 90*time.Minute)
		check(apply("late"))
		stored, err := store.List[hakubev1.MinionRecord](s, store.Minions, "")
		if check(err); len(stored) != 4 || len(f.List()) != 4 {
			t.Errorf("%d are stored and %d listed, not n0, n1, n2 and late", len(stored), len(f.List()))
		}
	})
}
