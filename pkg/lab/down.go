package lab

import (
	"context"
	"errors"
	"os"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/hakube/hakube/pkg/lab/internal/files"
	"github.com/hakube/hakube/pkg/lab/internal/loop"
	"github.com/hakube/hakube/pkg/lab/internal/machine"
)

// Down removes the lab in whatever state it is, and succeeds if there is none.
// No process, mount, namespace, cgroup or loop device remains. The cache stays.
func (l *Lab) Down(ctx context.Context) error {
	if err := needRoot(); err != nil {
		return err
	}
	unlock, err := files.Lock(ctx, l.config.Dir)
	if err == nil {
		defer unlock()
	} else if !errors.Is(err, os.ErrNotExist) {
		return err
	}
	r, err := l.readRecord()
	if errors.Is(err, errNoLab) {
		// Hosts outlive a folder that was removed by hand.
		return l.removeRemains(ctx)
	} else if err != nil {
		return err
	}

	var group errgroup.Group
	for _, host := range r.Hosts {
		group.Go(func() error { return l.machine(r, host).Kill(ctx) })
	}
	if err := errors.Join(group.Wait(), l.removeRemains(ctx)); err != nil {
		return err
	}
	for _, name := range []string{"hosts", "layer", recordFile} {
		if err := os.RemoveAll(l.path(name)); err != nil {
			return err
		}
	}
	// The folder stays if it is a mount point, or the user has put files in it.
	_ = os.Remove(l.config.Dir)
	return nil
}

func (l *Lab) removeRemains(ctx context.Context) error {
	ours := func(name string) bool { return strings.HasPrefix(name, l.ID()+"-") }
	return errors.Join(machine.RemoveCgroups(ctx, ours), loop.Detach(ours), l.networkSwitch().Remove())
}
