package serve

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	registry                  *prometheus.Registry
	actions, tokens, feedback *prometheus.CounterVec
	latency                   *prometheus.HistogramVec
	budgetUse                 prometheus.Histogram
	loads                     prometheus.Counter
}

// Metrics returns the memory's Prometheus metrics, none of which names a scope.
func (m *Memory) Metrics() prometheus.Gatherer { return m.metrics.registry }

func newMetrics(m *Memory) *metrics {
	registry := prometheus.NewRegistry()
	with := promauto.With(prometheus.WrapRegistererWithPrefix("mempolicy_", registry))
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "scopes_loaded", Help: "Scopes in RAM."},
		func() float64 { return float64(m.cache.len()) })
	with.NewGaugeFunc(prometheus.GaugeOpts{Name: "database_bytes", Help: "Bytes of the database in use."}, func() float64 {
		var size int64
		_ = m.whileOpen(func() (err error) { size, err = m.db.Size(); return err }) // Check reports a failure
		return float64(size)
	})
	return &metrics{
		registry: registry,
		actions:  counters("actions_total", "Choices made, by kind of decision and action.", "decision", "action"),
		tokens:   counters("tokens_total", "Tokens observed, recalled, paid for searches of the transcript, and spent by a writer.", "use"),
		feedback: counters("feedback_total", "Feedback received, by outcome.", "outcome"),
		latency: with.NewHistogramVec(prometheus.HistogramOpts{Name: "call_seconds", Help: "Time taken by calls, waiting for the disk included.",
			Buckets: prometheus.ExponentialBuckets(0.00025, 2, 16)}, []string{"call"}),
		budgetUse: with.NewHistogram(prometheus.HistogramOpts{Name: "budget_use_ratio", Help: "Share of a scope's budget in use after each message.",
			Buckets: []float64{0.1, 0.25, 0.5, 0.75, 0.9, 1}}),
		loads: with.NewCounter(prometheus.CounterOpts{Name: "scope_loads_total", Help: "Scopes read from the database."}),
	}
}

// time starts timing a call, and returns the function that ends it.
func (m *metrics) time(call string) func() {
	start := time.Now()
	return func() { m.latency.WithLabelValues(call).Observe(time.Since(start).Seconds()) }
}

func (m *metrics) countFeedback(f Feedback) {
	outcome := "failure"
	switch {
	case f.Outdated || len(f.Stale) > 0:
		outcome = "stale"
	case f.Success == nil:
		outcome = "unknown"
	case *f.Success >= 0.5:
		outcome = "success"
	}
	m.feedback.WithLabelValues(outcome).Inc()
}
