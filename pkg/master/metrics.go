package master

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hakube/hakube/pkg/backup"
	"github.com/hakube/hakube/pkg/internal/gauge"
	"github.com/hakube/hakube/pkg/internal/version"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// Measured is an Extension with metrics of its own.
type Measured interface {
	// Measure reads only what the master holds: a scrape asks no node.
	Measure(gauge.Sheet) error
}

// counters count from the master's start.
type counters struct {
	jobs, refused, unaudited prometheus.Counter
	results, runs            *prometheus.CounterVec
}

func newCounters() counters {
	opts := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Name: gauge.Prefix + name, Help: help}
	}
	c := counters{
		jobs:      prometheus.NewCounter(opts("jobs_total", `Jobs of "hkmaster run" that have ended.`)),
		results:   prometheus.NewCounterVec(opts("job_results_total", "The results of minions in those jobs."), []string{"outcome"}),
		runs:      prometheus.NewCounterVec(opts("runs_total", "Runs that have ended, tests included."), []string{"status"}),
		refused:   prometheus.NewCounter(opts("refused_calls_total", "Calls refused for who made them.")),
		unaudited: prometheus.NewCounter(opts("audit_failures_total", "Entries that could not be written to the audit trail.")),
	}
	// A series that starts at 1 shows no increase.
	for _, outcome := range []string{"succeeded", "failed", "interrupted", "unreachable", "skipped"} {
		c.results.WithLabelValues(outcome)
	}
	for _, status := range []string{"succeeded", "failed", "cancelled"} {
		c.runs.WithLabelValues(status)
	}
	return c
}

// countEnd takes the data of the event with which a job or a run ends.
func (c counters) countEnd(kind string, data any) {
	var end struct {
		Status   string
		Outcomes map[string]float64
	}
	if text, err := json.Marshal(data); err != nil || json.Unmarshal(text, &end) != nil {
		return
	}
	if kind == "run" {
		c.runs.WithLabelValues(end.Status).Inc()
		return
	}
	c.jobs.Inc()
	for outcome, count := range end.Outcomes {
		c.results.WithLabelValues(outcome).Add(count)
	}
}

// listenForMetrics gives nil if they are off.
func (m *Master) listenForMetrics(address string) (net.Listener, error) {
	if address == "" {
		return nil, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--metrics-listen: %w", err)
	}
	m.metricsAddress, m.closers = listener.Addr().String(), append(m.closers, func() { _ = listener.Close() })
	return listener, nil
}

// MetricsAddress is where metrics are served; empty if they are not.
func (m *Master) MetricsAddress() string { return m.metricsAddress }

func (m *Master) serveMetrics(listener net.Listener) {
	if listener == nil {
		return
	}
	registry, c := prometheus.NewRegistry(), m.counters
	registry.MustRegister(
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), c.jobs, c.results, c.runs, c.refused, c.unaudited,
		gauge.Collector(m.measureMaster), gauge.Collector(m.measureFleet), gauge.Collector(m.measureRuns), gauge.Collector(m.measureLocks),
	)
	if measured, ok := m.extension.(Measured); ok {
		registry.MustRegister(gauge.Collector(measured.Measure))
	}
	log, mux := slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn), http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		ErrorLog: log, ErrorHandling: promhttp.ContinueOnError, Registry: registry, MaxRequestsInFlight: 4,
	}))
	server := &http.Server{Handler: mux, ErrorLog: log, ReadTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 5 * time.Minute}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("no longer serving metrics", "address", listener.Addr(), "error", err)
		}
	}()
	m.closers = append(m.closers, func() { _ = server.Close() })
}

func (m *Master) measureMaster(s gauge.Sheet) error {
	s.Set("build_info", "Always 1.", 1, "version", version.String())
	s.Set("automatic_runs_paused", "1 on a master that was restored or superseded, until an operator's run.", gauge.Bool(m.paused()))
	database, err := os.Stat(filepath.Join(m.parts.DataDir, backup.Database))
	if err == nil {
		s.Set("database_size_bytes", "The size of the master's database file.", float64(database.Size()))
	}
	return err
}

func (m *Master) measureFleet(s gauge.Sheet) error {
	var connected, running float64
	states := map[string]float64{"accepted": 0, "pending": 0, "rejected": 0}
	for _, minion := range m.parts.Fleet.List() {
		states[minion.GetState().Word()]++
		connected += gauge.Bool(minion.GetConnected())
	}
	for state, count := range states {
		s.Set("minions", "Minions on record.", count, "state", state)
	}
	s.Set("minions_connected", "Minions with a live session.", connected)
	for _, job := range m.jobs.List() {
		running += gauge.Bool(job.GetFinished() == nil)
	}
	s.Set("jobs_running", `Jobs of "hkmaster run" that have not ended.`, running)
	return nil
}

func (m *Master) measureRuns(s gauge.Sheet) error {
	runs, err := m.engine.List()
	if err != nil {
		return err
	}
	running, last := 0.0, map[string]*hakubev1.Run{}
	for _, run := range runs {
		if run.GetStatus() == hakubev1.Status_STATUS_RUNNING {
			running++
		} else if !run.GetTest() {
			last[run.GetName()] = run
		}
	}
	s.Set("runs_running", "Runs that have not ended, tests included.", running)
	for name, run := range last {
		s.Set("last_run_failed", "1 if the last run of that name that was no test failed.", gauge.Bool(run.GetStatus() == hakubev1.Status_STATUS_FAILED), "name", name)
		s.Set("last_run_end_timestamp_seconds", "When that run ended.", gauge.Time(run.GetFinished()), "name", name)
	}
	if holder := m.engine.Holder(); holder != nil {
		s.Set("run_age_seconds", "The time since the run that is changing the cluster first started.", time.Since(holder.GetStarted().AsTime()).Seconds(), "name", holder.GetName())
	}
	return nil
}

func (m *Master) measureLocks(s gauge.Sheet) error {
	holders, waiting := m.parts.Locks.Holders(), 0.0
	s.Set("lock_holders", "Nodes that hold a slot of the reboot mutex.", float64(len(holders)))
	for _, slot := range holders {
		s.Set("lock_age_seconds", "How long a node has held its slot.", time.Since(slot.GetSince().AsTime()).Seconds(),
			"minion", slot.GetMinion(), "maintenance", strconv.FormatBool(slot.GetMaintenance()))
	}
	for _, request := range m.parts.Locks.Queue() {
		waiting += gauge.Bool(request.GetDone() == nil)
	}
	s.Set("reboots_queued", "Nodes that wait for their turn to reboot.", waiting)
	return nil
}
