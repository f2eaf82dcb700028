package report

import (
	"testing"

	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/train"
)

func TestAFitThatStoppedHoldsItsLastValue(t *testing.T) {
	points := meanCurve([]results.Curve{
		{Points: []train.Point{{Episodes: 10, Validation: 1}}},
		{Points: []train.Point{{Episodes: 10, Validation: 2}, {Episodes: 20, Validation: 5}}},
	}).points[0]
	if len(points) != 2 || points[0].Mean != 1.5 || points[1].X != 20 || points[1].Mean != 3 {
		t.Errorf("got %+v", points)
	}
}
