package results

import (
	"fmt"
	"path/filepath"
)

func scoresOnly(r Record) Record {
	return Record{Trial: r.Trial, Episode: r.Episode, Score: r.Score, Unscored: r.Unscored, Unmeasured: r.Unmeasured}
}

// readPlays returns the records of each of r's policies, in order, as keep trims
// them. It refuses a file that holds more or fewer than r counts.
func (r *Results) readPlays(dir string, keep func(Record) Record) ([]*plays, error) {
	path, records := filepath.Join(dir, RecordsFile), map[string][]Record{}
	for _, s := range r.Policies {
		records[s.Name] = nil
	}
	var unknown error
	row := 0
	for record, err := range ReadLines[Record](path) {
		if err != nil {
			return nil, err
		}
		row++
		if own, known := records[record.Name()]; known {
			records[record.Name()] = append(own, keep(record))
		} else if unknown == nil {
			unknown = fmt.Errorf("%s: row %d is of %q, which %s does not list; remove such rows, or add the policy to the config and run it",
				path, row, record.Name(), ResultsFile)
		}
	}
	all := make([]*plays, len(r.Policies))
	for i, s := range r.Policies {
		own := records[s.Name]
		if len(own) == 0 || len(own) != s.Test.Episodes*s.Test.Seeds {
			return nil, fmt.Errorf("%s has %d records of %q, where %s counts %d; %s", path, len(own), s.Name, ResultsFile, s.Test.Episodes*s.Test.Seeds, rerun)
		}
		var err error
		if all[i], err = arrange(own); err != nil {
			return nil, fmt.Errorf("%s: %w; %s", path, err, rerun)
		}
	}
	if unknown != nil {
		return nil, unknown
	}
	return all, nil
}

// Verify returns an error unless the episodes.jsonl in dir holds the episodes that r counts, and
// no others. If r's intervals come from an earlier method, it computes r's figures again.
func (r *Results) Verify(dir string) (recomputed bool, err error) {
	if r.Statistics >= statistics {
		_, err = r.readPlays(dir, scoresOnly)
		return false, err
	}
	err = r.recompute(dir)
	return err == nil, err
}

func (r *Results) recompute(dir string) error {
	all, err := r.readPlays(dir, func(r Record) Record { return r })
	if err != nil {
		return err
	}
	r.Policies = nil
	for _, group := range partition(all, func(p *plays) string { return p.Extend("") }) {
		var records []Record
		for _, p := range group {
			for _, record := range p.records {
				records = append(records, *record)
			}
		}
		summaries, err := Summarise(records)
		if err != nil {
			return fmt.Errorf("%s: %w", filepath.Join(dir, RecordsFile), err)
		}
		r.Policies = append(r.Policies, summaries...)
	}
	r.Continual = matrices(r.Policies)
	return nil
}
