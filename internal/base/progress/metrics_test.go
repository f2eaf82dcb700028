package progress

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
)

func TestMetricsCountOnAcrossStages(t *testing.T) {
	m, err := Serve("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	if _, err := Serve(m.Addr); err == nil || !strings.Contains(err.Error(), "use a free HOST:PORT") {
		t.Errorf("a port in use gave %v", err)
	}
	m.Set(2, 2, 30, 1)
	m.Set(4, 0, 0, 0) // the next stage counts from zero
	m.Set(4, 1, 12, 0.25)
	response, err := http.Get("http://" + m.Addr + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	for _, want := range []string{"trials 4", "trials_done 1", "progress_ratio 0.25", "training_episodes_total 42"} {
		if !strings.Contains(string(body), "\nmempolicy_"+want+"\n") {
			t.Errorf("no %q in:\n%s", want, body)
		}
	}
	if problems, err := promlint.New(strings.NewReader(string(body))).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("Prometheus's linter found %v, %v", problems, err)
	}
}
