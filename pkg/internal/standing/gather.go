package standing

import (
	"context"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Gather asks the master for all of the facts at once.
func Gather(ctx context.Context, master grpc.ClientConnInterface, request *hakubev1.ClusterStatusRequest) (f Facts, _ error) {
	all, ctx := errgroup.WithContext(ctx)
	all.Go(func() (err error) {
		f.Fleet, err = hakubev1.NewFleetServiceClient(master).Status(ctx, &hakubev1.StatusRequest{})
		return err
	})
	all.Go(func() (err error) {
		f.Cluster, err = hakubev1.NewClusterServiceClient(master).ClusterStatus(ctx, request)
		return err
	})
	all.Go(func() (err error) {
		f.Runs, err = hakubev1.NewRunServiceClient(master).ListRuns(ctx, &hakubev1.ListRunsRequest{})
		return err
	})
	all.Go(func() (err error) {
		f.Locks, err = hakubev1.NewLockServiceClient(master).ListLocks(ctx, &hakubev1.ListLocksRequest{})
		return err
	})
	all.Go(func() (err error) {
		f.Certificates, err = hakubev1.NewCertificateServiceClient(master).ListCertificates(ctx, &hakubev1.ListCertificatesRequest{})
		return err
	})
	all.Go(func() (err error) {
		f.Snapshots, err = hakubev1.NewSnapshotServiceClient(master).ListSnapshots(ctx, &hakubev1.ListSnapshotsRequest{})
		return err
	})
	all.Go(func() (err error) {
		f.Backups, err = hakubev1.NewBackupServiceClient(master).BackupStatus(ctx, &hakubev1.BackupStatusRequest{})
		return err
	})
	err := all.Wait()
	return f, err
}
