package lab

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/hakube/hakube/pkg/internal/exit"
	"github.com/hakube/hakube/pkg/lab/internal/files"
)

const (
	roleMaster   = "kube-master"
	roleWorker   = "kube-minion"
	roleEtcd     = "etcd"
	roleBalancer = "lb"
)

// Shape says what Up makes besides the host admin.
type Shape struct {
	Masters, Workers, Etcd, Balancers int
	// Versions go into the pillar.
	Versions Choice
	// SecondNetwork gives every host an eth1.
	SecondNetwork bool
	// Disks gives every host an empty /dev/vdb.
	Disks bool
	// Bare starts no daemon and enrols no host.
	Bare bool
}

// Up boots and enrols the hosts. If it fails midway they stay, to be looked at.
func (l *Lab) Up(ctx context.Context, shape Shape) error {
	r, err := shape.plan()
	if err != nil {
		return err
	}
	binaries, err := l.findBinaries(shape.Bare)
	if err != nil {
		return err
	}
	if err := l.checkVacant(); err != nil {
		return err
	}
	if err := needRootAndRunc(); err != nil {
		return err
	}
	if r.Parts, err = l.Prepare(ctx, shape.Versions); err != nil {
		return err
	}

	if err := os.MkdirAll(l.config.Dir, 0o700); err != nil {
		return err
	}
	unlock, err := files.Lock(ctx, l.config.Dir)
	if err != nil {
		return err
	}
	defer unlock()
	if err := l.checkVacant(); err != nil {
		return err
	}
	if err := l.save(r); err != nil {
		return err
	}
	if err := l.raise(ctx, r, binaries); err != nil {
		return fmt.Errorf("%w\nthe lab is left as it is; hklab down removes it", err)
	}
	return nil
}

func (l *Lab) raise(ctx context.Context, r *record, binaries []string) error {
	if err := l.networkSwitch().Create(r.Networks); err != nil {
		return err
	}
	if err := writeLayer(l.path("layer"), r.Parts.RootFS, binaries); err != nil {
		return err
	}
	l.report("booting %d hosts", len(r.Hosts))
	var group errgroup.Group
	for _, host := range r.Hosts {
		group.Go(func() error { return l.createHost(ctx, r, host) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	admin, minions := l.machine(r, r.Hosts[0]), r.Hosts[1:]
	if err := writePillar(ctx, admin, r.Parts.Versions); err != nil || r.Bare {
		return err
	}
	l.report("starting the master on %s", admin.Name)
	if err := enableService(ctx, admin, "hkmaster.service"); err != nil {
		return err
	}
	l.report("enrolling %d minions", len(minions))
	for _, host := range minions {
		group.Go(func() error {
			token, err := l.createToken(ctx, r, host)
			if err != nil {
				return err
			}
			return l.enrol(ctx, r, host, token)
		})
	}
	return group.Wait()
}

// plan names and numbers the hosts, admin first.
func (s Shape) plan() (*record, error) {
	if err := checkVersions(s.Versions); err != nil {
		return nil, err
	}
	r := &record{Networks: 1, Disks: s.Disks, Bare: s.Bare}
	if s.SecondNetwork {
		r.Networks = 2
	}
	if _, err := r.add(adminName); err != nil {
		return nil, err
	}
	for _, kind := range []struct {
		what, prefix, role string
		count              int
	}{
		{"masters", "m", roleMaster, s.Masters},
		{"workers", "w", roleWorker, s.Workers},
		{"etcd hosts", "e", roleEtcd, s.Etcd},
		{"load balancers", "lb", roleBalancer, s.Balancers},
	} {
		if kind.count < 0 {
			return nil, exit.Usage(fmt.Errorf("the number of %s cannot be %d", kind.what, kind.count))
		}
		for i := range kind.count {
			if _, err := r.add(fmt.Sprint(kind.prefix, i+1), kind.role); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}

// checkVacant keeps Up out of a folder that holds anything, since Down empties it.
func (l *Lab) checkVacant() error {
	if _, err := os.Stat(l.path(recordFile)); err == nil {
		return exit.Usage(fmt.Errorf("a lab is up already in %s: run hklab down first, or set HKLAB_DIR for a second one", l.config.Dir))
	}
	if entries, _ := os.ReadDir(l.config.Dir); len(entries) > 0 {
		return exit.Usage(errors.New(l.config.Dir + " holds other files: set HKLAB_DIR to a new or empty folder"))
	}
	return nil
}
