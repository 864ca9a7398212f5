package self

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type fakeService struct {
	onRestart func(context.Context) error
	replaced  bool
}

func (s *fakeService) restart(ctx context.Context) error { return s.onRestart(ctx) }

func (s *fakeService) replace(context.Context) error {
	s.replaced = true
	return nil
}

func staged(t *testing.T) trial {
	dir := t.TempDir()
	tr := trial{Program: filepath.Join(dir, "hkminion"), Timeout: time.Minute, dataDir: dir}
	err := os.Mkdir(tr.path(""), 0o700)
	for path, text := range map[string]string{tr.Program: "old", tr.previous(): "old", tr.next(): "new"} {
		err = errors.Join(err, os.WriteFile(path, []byte(text), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return tr
}

func wantProgram(t *testing.T, tr trial, want string) {
	t.Helper()
	if got, _ := os.ReadFile(tr.Program); string(got) != want || !tr.open() {
		t.Errorf("the program is %q, want %q and an open trial", got, want)
	}
}

func TestTheVerdictDecidesTheProgram(t *testing.T) {
	for verdict, behave := range map[string]func(context.Context, trial) error{
		kept:             func(_ context.Context, tr trial) error { return tr.decide(kept) },
		"rebooted":       nil,
		"did not start":  func(context.Context, trial) error { return errors.New("failed") },
		"did not answer": func(context.Context, trial) error { return nil },
		"was not ready": func(ctx context.Context, _ trial) error {
			<-ctx.Done()
			return ctx.Err()
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			tr := staged(t)
			// The guard is stopped during the first try.
			boot, shutDown := context.WithCancel(t.Context())
			minion := &fakeService{onRestart: func(context.Context) error {
				shutDown()
				return errors.New("cancelled")
			}}
			if err := tr.judge(boot, minion, false); err == nil || tr.verdict() != "" {
				t.Errorf("a shutdown gave %v, and the verdict %q", err, tr.verdict())
			}
			wantProgram(t, tr, "new")

			minion.onRestart = func(ctx context.Context) error { return behave(ctx, tr) }
			for range 2 { // as after a crash before the trial is closed
				if err := tr.judge(t.Context(), minion, verdict == "rebooted"); err != nil || !strings.Contains(tr.verdict(), verdict) || minion.replaced == (verdict == kept) {
					t.Errorf("want %q; got %v, %q, replaced: %t", verdict, err, tr.verdict(), minion.replaced)
				}
				wantProgram(t, tr, map[bool]string{true: "new", false: "old"}[verdict == kept])
				if err := tr.decide("too late"); err != nil {
					t.Error(err)
				}
			}
		})
	}
}

func TestAFailedFetchStagesNothing(t *testing.T) {
	dir := t.TempDir()
	err := trial{Program: filepath.Join(dir, "hkminion")}.stage(func(w io.Writer) error {
		_, _ = io.WriteString(w, "damaged")
		return errors.New("wrong digest")
	})
	if files, _ := os.ReadDir(dir); err == nil || len(files) > 0 {
		t.Errorf("got %v, and %v", err, files)
	}
}
