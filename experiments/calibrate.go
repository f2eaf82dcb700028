package experiments

import (
	"cmp"
	"fmt"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/config"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/results"
)

// ForCalibration has a reader answer the questions that have evidence, scored
// by token F1 unless the config names another measure. It leaves out upper-bound,
// which has no contexts to read, and writers whose rewritten turns have no evidence recall.
func (c *Config) ForCalibration() error {
	points, err := c.doc.Sweep()
	if err != nil {
		return err
	}
	plain, err := c.doc.At(points[0])
	if err != nil {
		return err
	}
	var names []string
	for _, p := range plain.Reported() {
		if p.Method.Name != config.UpperBound && !p.Agent.Writer.UsesLLM() {
			names = append(names, p.Name)
		}
	}
	if n := len(names) * len(points); n < results.FewestCalibrated {
		return fmt.Errorf("%s has %d policies to rank; a calibration takes at least %d", c.doc.Source, n, results.FewestCalibrated)
	}
	if len(plain.Streams) > 1 {
		return fmt.Errorf("%s has several streams; calibrate one at a time", c.doc.Source)
	}
	return cmp.Or(c.Only(names...), c.doc.Put("reward.needs_evidence", true),
		c.doc.Put("reward.success", string(cmp.Or(plain.Reward.Success, env.F1))))
}

// Calibrate works out the calibration of a finished run, and saves it in its folder.
func (r *Run) Calibrate() (*results.Calibration, error) {
	c, err := results.Calibrate(r.Dir())
	if err != nil {
		return nil, err
	}
	return c, folder.WriteJSON(r.path(results.CalibrationFile), c)
}
