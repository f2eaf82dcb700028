package feature

import (
	"math"
	"reflect"
	"regexp"
	"strings"
	"unsafe"

	"github.com/mempolicy/mempolicy/internal/policy/contract"
)

// A row is declared as nested structs of float32, so that a feature's name, its
// column and the code that fills it cannot drift apart. The innermost struct is
// the group. Field names are therefore part of the policy format.
func define[Row any](k contract.Kind) { contract.Define(k, featuresOf(reflect.TypeFor[Row](), "", "")) }

func init() {
	define[DraftRow](contract.Draft)
	define[storedRow](contract.Evict)
	define[lookupRow](contract.Lookup)
	define[RecallRow](contract.Recall)
	define[feedbackRow](contract.Feedback)
	define[OfferRow](contract.Subtask)
	define[AdviceRow](contract.Advice)
	define[KeepRow](contract.Keep)
	define[reviewRow](contract.Review)
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

func featuresOf(t reflect.Type, prefix, group string) (features []contract.Feature) {
	for field := range t.Fields() {
		name := strings.ToLower(wordStart.ReplaceAllString(field.Name, "${1}_${2}"))
		switch {
		case field.Type.Kind() == reflect.Float32:
			features = append(features, contract.Feature{Name: prefix + name, Group: group})
		case field.Anonymous:
			features = append(features, featuresOf(field.Type, prefix, group)...)
		default:
			features = append(features, featuresOf(field.Type, prefix+name+".", name)...)
		}
	}
	return features
}

// As views the start of a row as the struct that declares it.
func As[Row any](row []float32) *Row {
	var r Row
	return (*Row)(unsafe.Pointer(&row[:unsafe.Sizeof(r)/4][0]))
}

// Flag is 1 for true and 0 for false.
func Flag(b bool) float32 {
	if b {
		return 1
	}
	return 0
}

// LogOf is ln(1+n), and 0 for a negative n.
func LogOf[N int | int32 | uint16](n N) float32 {
	if int(n) < len(smallLogs) {
		return smallLogs[max(n, 0)]
	}
	return log1p(float32(n))
}

func log1p(x float32) float32 { return float32(math.Log(1 + float64(x))) }

var smallLogs = func() (logs [4096]float32) {
	for i := range logs {
		logs[i] = log1p(float32(i))
	}
	return logs
}()

// Ratio is a/b, and 0 where b is.
func Ratio[N int | float32](a, b N) float32 {
	if b == 0 {
		return 0
	}
	return float32(a) / float32(b)
}
