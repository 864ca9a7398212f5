package minion

import (
	"context"
	"errors"
	"net"
	"time"

	"golang.org/x/time/rate"

	"github.com/hakube/hakube/pkg/bus"
	"github.com/hakube/hakube/pkg/internal/digest"
	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/value"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

const (
	heartbeatInterval = 15 * time.Second
	// reportedAge has every fourth heartbeat collect the grains, unless something tells of a change sooner.
	reportedAge = 4*heartbeatInterval - time.Second
)

// report publishes grains and heartbeats until ctx ends. A heartbeat carries
// the digest of the grains, so the master notices when a report was lost.
func (m *minion) report(ctx context.Context, welcome *hakubev1.Welcome, resend chan struct{}) {
	failed := func(err error) { m.complain("cannot report over the bus", err) }
	reporter, err := m.dialBus(welcome, func() { signal(resend) }, failed)
	if err != nil {
		failed(err)
		return
	}
	defer reporter.Close()

	beats := time.NewTicker(heartbeatInterval)
	defer beats.Stop()
	turns := rate.NewLimiter(rate.Every(bus.ReportEvery), bus.ReportBurst)
	var (
		reported  *value.Dict
		sum, sent string
	)
	for turns.Wait(ctx) == nil {
		select {
		case <-ctx.Done():
			return
		case <-resend:
			sent = ""
		case <-m.link.host.Changed:
		case <-beats.C:
		}
		m.link.host.Refresh(ctx)
		m.link.noticeSigns()
		var grainsJSON []byte
		var err error
		// Most heartbeats find the very grains that were sent, which need no encoding.
		if grains := m.link.grainsWithin(reportedAge); grains != reported || sum != sent {
			grainsJSON, err = value.ToJSON(grains)
			reported, sum = grains, digest.Of(grainsJSON)
		}
		if err == nil && sum != sent {
			sent, err = sum, reporter.Publish(bus.Grains, &hakubev1.GrainsReport{GrainsJson: grainsJSON})
		} else {
			err = errors.Join(err, reporter.Publish(bus.Heartbeat, &hakubev1.Heartbeat{GrainsDigest: sum}))
		}
		if err != nil {
			failed(err)
		}
	}
}

func (m *minion) dialBus(welcome *hakubev1.Welcome, connected func(), failed func(error)) (*bus.Reporter, error) {
	masterHost, _, _ := net.SplitHostPort(m.address) // masterAddress made it
	addresses, config := welcome.GetBusAddresses(), m.link.tls
	for i, address := range addresses {
		if host, port, err := net.SplitHostPort(address); err == nil && host == "" {
			addresses[i] = net.JoinHostPort(masterHost, port)
		}
	}
	if trustPEM := welcome.GetBusTrustPem(); len(trustPEM) > 0 {
		trust, err := pki.ParseCertificates(trustPEM)
		if err != nil {
			return nil, err
		}
		// Each external server has its own name, and no epoch.
		config = config.Clone()
		config.RootCAs, config.ServerName, config.VerifyConnection = pki.Pool(trust...), "", nil
	}
	return bus.Dial(m.link.id, addresses, config, connected, failed)
}
