//go:build unix

package serve

import (
	"syscall"
	"testing"
	"time"
)

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkWithTheEncoder gives the CPU time of whole calls with short texts, on
// a full memory. It downloads the English model.
func BenchmarkWithTheEncoder(b *testing.B) {
	f := start(b, Options{Policy: BuiltinSemantic()})
	must(f.ObserveAll(b.Context(), "ana", chatter(1, 600)))
	var observing, recalling time.Duration
	for i := 0; b.Loop(); i++ {
		fact, before := everyday[i%len(everyday)], cpuTime(b)
		f.say(fact[0])
		between := cpuTime(b)
		f.ask(fact[1])
		observing, recalling = observing+between-before, recalling+cpuTime(b)-between
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(observing.Seconds()*1000/float64(b.N), "cpu-ms/observe")
	b.ReportMetric(recalling.Seconds()*1000/float64(b.N), "cpu-ms/recall")
}
