package progress

import (
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Metrics serves a run's progress at /metrics.
type Metrics struct {
	Addr string // with the port that was bound

	server              *http.Server
	trials, done, share prometheus.Gauge
	episodes            prometheus.Counter
	counted             int
}

// Serve listens on addr until Close.
func Serve(addr string) (*Metrics, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("%w; use a free HOST:PORT, such as 127.0.0.1:9090", err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	m := &Metrics{
		Addr:     listener.Addr().String(),
		server:   &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second},
		trials:   add.NewGauge(prometheus.GaugeOpts{Name: "mempolicy_trials", Help: "Trials that this process has taken on."}),
		done:     add.NewGauge(prometheus.GaugeOpts{Name: "mempolicy_trials_done", Help: "Those of them that are done."}),
		share:    add.NewGauge(prometheus.GaugeOpts{Name: "mempolicy_progress_ratio", Help: "Estimated share of the work that is done."}),
		episodes: add.NewCounter(prometheus.CounterOpts{Name: "mempolicy_training_episodes_total", Help: "Training episodes that learners have played."}),
	}
	go func() { _ = m.server.Serve(listener) }() // it returns at Close
	return m, nil
}

// Set publishes the latest counts.
func (m *Metrics) Set(trials, done, episodes int, share float64) {
	m.trials.Set(float64(trials))
	m.done.Set(float64(done))
	m.share.Set(share)
	m.episodes.Add(float64(max(0, episodes-m.counted)))
	m.counted = episodes
}

// Close stops serving.
func (m *Metrics) Close() error { return m.server.Close() }
