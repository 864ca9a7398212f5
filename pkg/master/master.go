// Package master joins the store, bus, fleet and orchestrator, and serves them
// to minions and operators.
package master

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"

	"github.com/hakube/hakube/pkg/artifact"
	"github.com/hakube/hakube/pkg/backup"
	"github.com/hakube/hakube/pkg/fleet"
	"github.com/hakube/hakube/pkg/internal/broker"
	"github.com/hakube/hakube/pkg/internal/localsock"
	"github.com/hakube/hakube/pkg/internal/view"
	"github.com/hakube/hakube/pkg/lock"
	"github.com/hakube/hakube/pkg/master/internal/audit"
	"github.com/hakube/hakube/pkg/master/internal/job"
	"github.com/hakube/hakube/pkg/master/internal/roster"
	"github.com/hakube/hakube/pkg/orchestrate"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/react"
	"github.com/hakube/hakube/pkg/store"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Config says how a master runs.
type Config struct {
	DataDir string
	// Listen and BusListen are where minions reach gRPC and NATS.
	Listen, BusListen      string
	FileRoots, PillarRoots []string
	// MetricsListen is where Prometheus scrapes; empty is nowhere.
	MetricsListen string
	// IdentityFiles hold keys that decrypt pillar, beside the master's own.
	IdentityFiles []string
	// Jobs is how long the records of jobs are kept.
	Jobs Retention
	Runs History
	// AuditAge is how long the audit trail keeps an entry. Zero is DefaultAuditAge.
	AuditAge time.Duration
	// Builtin lies beneath the file roots.
	Builtin fs.FS
	// Grains are those of this machine, with which orchestrations and their pillar render.
	Grains *value.Dict
	Extend func(Parts) (Extension, error)
}

// Retention bounds the records of jobs. Its zero value is DefaultRetention.
type Retention = job.Retention

// DefaultRetention is what a master keeps unless told otherwise.
var DefaultRetention = job.DefaultRetention

// DefaultAuditAge is a year.
const DefaultAuditAge = audit.DefaultAge

// Parts are what an extension works with.
type Parts struct {
	Store     *store.Store
	Fleet     *fleet.Fleet
	Library   *view.Library
	Artifacts *artifact.Store
	Locks     *lock.Mutex
	Epoch     *backup.Epoch
	Backups   *backup.Keeper
	DataDir   string
	Emit      func(tag string, data any)
	// Runs waits until the orchestrator is open, which is after the extension is made.
	Runs func() *orchestrate.Engine
}

// Extension is what knows about the system that the fleet runs. The master
// itself knows nothing of Kubernetes.
type Extension interface {
	StepTypes() []orchestrate.StepType
	CheckPillar(*value.Dict) error
	// Profile describes the certificate that a minion may have under that name.
	Profile(v *view.View, id, name string) (*pki.Authority, *hakubev1.CertificateSpec, error)
	// Secret gives a file to a minion that is entitled to it.
	Secret(id, name string) ([]byte, error)
	// Permit returns once a minion's service may restart.
	Permit(ctx context.Context, id, service string) (release func(), err error)
	// Reboot answers a minion that wants to reboot.
	Reboot(id string, request *hakubev1.RebootRequest) (*hakubev1.RebootResponse, error)
	// MinionLifetime is how long the certificates of minions are to last. It is asked often.
	MinionLifetime() time.Duration
	// Duties and Chores are seen to with no operator.
	Duties() []react.Duty
	Chores() []react.Chore
	// Register adds to the operator's API.
	Register(grpc.ServiceRegistrar)
}

// Master is a running master.
type Master struct {
	parts                   Parts
	authority               *pki.Authority
	bus                     *broker.Broker
	engine                  *orchestrate.Engine
	extension               Extension
	jobs                    *job.Desk
	counters                counters
	address, metricsAddress string
	// recipient is the public key for which operators encrypt pillar.
	recipient string
	// grains are those of this machine.
	grains *value.Dict

	roster       *roster.Roster
	trail        *audit.Trail
	readingTrail sync.Mutex
	engineOpen   atomic.Bool
	// mapsBefore has, by run, the cluster map on which it began.
	mapsBefore sync.Map

	// closers undo Start, last first.
	closers []func()
}

// Start makes what is missing in the data folder, and serves until Close.
func Start(config Config) (*Master, error) {
	m := &Master{counters: newCounters(), grains: config.Grains}
	if err := m.start(config); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func (m *Master) start(config Config) error {
	if err := os.MkdirAll(config.DataDir, 0o700); err != nil {
		return err
	}
	if err := config.defaultPillarRoot(); err != nil {
		return err
	}
	if err := checkRoots(config); err != nil {
		return err
	}
	if err := m.openData(config.DataDir); err != nil {
		return err
	}
	if err := m.openAccess(config); err != nil {
		return err
	}
	// The listeners are bound before any run resumes, so that a master that
	// cannot serve leaves its runs as they are.
	public, err := net.Listen("tcp", config.Listen)
	if err != nil {
		return err
	}
	m.address, m.closers = public.Addr().String(), append(m.closers, func() { _ = public.Close() })
	local, err := localsock.Listen(config.DataDir)
	if err != nil {
		return err
	}
	m.closers = append(m.closers, func() { _ = local.Close() })
	metrics, err := m.listenForMetrics(config.MetricsListen)
	if err != nil {
		return err
	}
	if err := m.openFleet(config); err != nil {
		return err
	}
	if err := m.openEngine(config); err != nil {
		return err
	}
	if m.jobs, err = job.Open(filepath.Join(config.DataDir, "jobs"), config.Jobs, m.parts.Fleet, m.parts.Library, m.announce); err != nil {
		return err
	}
	publicServer, localServer := m.servers()
	m.serve(publicServer, m.withDownloads(public))
	m.serve(localServer, local)
	m.serveMetrics(metrics)
	// Runs and jobs stop first, or they would take the closing sessions for failures.
	m.closers = append(m.closers, m.engine.Close, m.jobs.Close)
	m.logEpoch()
	m.keepHistory(config.Runs)
	m.attend()
	return nil
}

func (m *Master) openEngine(config Config) (err error) {
	opened := make(chan struct{})
	defer close(opened)
	m.parts.DataDir, m.parts.Emit = config.DataDir, m.bus.Emit
	m.parts.Runs = func() *orchestrate.Engine {
		<-opened
		return m.engine
	}
	if m.parts.Locks, err = lock.Open(m.parts.Store, m.bus.Emit); err != nil {
		return err
	}
	m.parts.Backups = &backup.Keeper{
		Store: m.parts.Store, Artifacts: m.parts.Artifacts, Fingerprint: m.authority.Fingerprint(),
		DataDir: config.DataDir, FileRoots: config.FileRoots, PillarRoots: config.PillarRoots,
	}
	if m.extension, err = config.Extend(m.parts); err != nil {
		return err
	}
	m.parts.Fleet.SetLifetime(m.extension.MinionLifetime)
	m.engine, err = orchestrate.Open(orchestrate.Options{
		Store: m.parts.Store, Fleet: m.parts.Fleet, Library: m.parts.Library, Emit: m.announce,
		StepTypes: append(m.extension.StepTypes(), m.stepTypes()...), CheckPillar: m.extension.CheckPillar, Ordered: m.unpause,
	})
	m.engineOpen.Store(err == nil)
	return err
}

func (m *Master) openData(dir string) (err error) {
	claim, err := backup.Claim(dir)
	if err != nil {
		return err
	}
	m.closers = append(m.closers, func() { _ = claim.Close() })
	if m.parts.Store, err = store.Open(filepath.Join(dir, backup.Database)); err != nil {
		return err
	}
	m.closers = append(m.closers, func() {
		if err := m.parts.Store.Close(); err != nil {
			slog.Error("cannot close the database", "error", err)
		}
	})
	if m.parts.Epoch, err = backup.OpenEpoch(m.parts.Store); err != nil {
		return err
	}
	record := new(hakubev1.AuthorityRecord)
	create := func() (*hakubev1.AuthorityRecord, error) { return pki.NewAuthority("hakube fleet") }
	if err := store.GetOrMake(m.parts.Store, store.Authorities, "fleet", record, create); err != nil {
		return err
	}
	if m.authority, err = pki.LoadAuthority(record); err != nil {
		return fmt.Errorf("the fleet's authority is damaged: %w", err)
	}
	m.parts.Artifacts, err = artifact.Open(filepath.Join(dir, "artifacts"))
	return err
}

func (m *Master) openAccess(config Config) (err error) {
	if m.trail, err = audit.Open(filepath.Join(config.DataDir, "audit"), config.AuditAge, m.logUnaudited); err != nil {
		return err
	}
	m.closers = append(m.closers, m.trail.Close)
	m.roster, err = roster.Open(m.parts.Store, m.authority)
	return err
}

func (m *Master) serve(server *grpc.Server, listener net.Listener) {
	go func() {
		if err := server.Serve(listener); err != nil && !errors.Is(err, grpc.ErrServerStopped) {
			slog.Error("no longer listening", "address", listener.Addr(), "error", err)
		}
	}()
	m.closers = append(m.closers, server.Stop)
}

// Address is where minions connect.
func (m *Master) Address() string { return m.address }

// BusAddress is where the bus listens.
func (m *Master) BusAddress() string { return m.bus.Address() }

// Close stops serving. Unfinished runs carry on at the next Start.
func (m *Master) Close() {
	for _, closePart := range slices.Backward(m.closers) {
		closePart()
	}
}
