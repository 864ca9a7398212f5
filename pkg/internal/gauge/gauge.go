// Package gauge gives Prometheus values that are read at each scrape.
package gauge

import (
	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// Prefix starts the name of every metric.
const Prefix = "hakube_"

// Sheet is what one scrape is written on.
type Sheet struct{ to chan<- prometheus.Metric }

// Set writes one value. labels are names and values in turn.
func (s Sheet) Set(name, help string, value float64, labels ...string) {
	var names, values []string
	for i := 0; i < len(labels); i += 2 {
		names, values = append(names, labels[i]), append(values, labels[i+1])
	}
	desc := prometheus.NewDesc(Prefix+name, help, names, nil)
	metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, values...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	s.to <- metric
}

// Collector calls read at each scrape. What read has written is served even if it then fails.
func Collector(read func(Sheet) error) prometheus.Collector { return collector(read) }

type collector func(Sheet) error

// Describe tells of nothing, since the values that there are differ between scrapes.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(to chan<- prometheus.Metric) {
	if err := c(Sheet{to}); err != nil {
		to <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
	}
}

// Bool is 1 or 0.
func Bool(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// Time is in seconds since 1970, and 0 for a time that is unset.
func Time(t *timestamppb.Timestamp) float64 { return float64(t.GetSeconds()) }
