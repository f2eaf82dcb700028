//go:build unix

package env

import (
	"fmt"
	"runtime"
	"syscall"
	"testing"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/policy"
)

func liveMegabytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}

func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on a bad argument
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

// BenchmarkScale generates, analyses and plays one conversation. It reports what
// the agent's state, and the whole Env with its ledger and answers, hold at the end.
func BenchmarkScale(b *testing.B) {
	const messagesInAMillionTokens = 60_000
	for _, size := range []struct{ millions, budget int }{{1, 4096}, {10, 4096}, {1, 40960}} {
		b.Run(fmt.Sprintf("%dM-%d", size.millions, size.budget), func(b *testing.B) {
			for b.Loop() {
				playAtScale(b, size.millions*messagesInAMillionTokens, size.budget)
			}
		})
	}
}

func playAtScale(b *testing.B, messages, budget int) {
	must := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	data, err := stream.Load(stream.Spec{Kind: "drift", Options: map[string]any{"train": 0, "validation": 0, "test": 1, "messages": messages}})
	must(err)
	episodes, err := Prepare(b.Context(), data.Episodes)
	must(err)
	rule, err := (&policy.Spec{Rule: "fifo"}).Compile()
	must(err)
	config, e := Config{Settings: policy.DefaultSettings(budget, 512), Reward: DefaultReward()}, new(Env)
	config.Settings.Search = policy.Wide
	before, start := liveMegabytes(), cpuSeconds()
	_, err = e.Play(b.Context(), episodes[0], config, rule)
	must(err)
	b.ReportMetric(cpuSeconds()-start, "play-CPU-s")
	b.ReportMetric(liveMegabytes()-before, "env-MB")
	state, err := e.Snapshot()
	must(err)
	b.ReportMetric(float64(len(state))/1e6, "state-MB")
}
