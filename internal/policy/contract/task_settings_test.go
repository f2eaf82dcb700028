package contract

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestBadTaskSettingsNameTheFix(t *testing.T) {
	for given, want := range map[string]string{
		`{"trails": 1}`:           `did you mean "trials"`,
		`{"trials": -1}`:          "tasks.trials is -1",
		`{"repairs": "two"}`:      "use a whole number",
		`{"without": ["expert"]}`: `did you mean "experts"`,
		`3`:                       "use a table",
	} {
		settings := DefaultSettings(512, 256)
		err := json.Unmarshal([]byte(given), &settings.Tasks)
		if err == nil {
			err = settings.Check()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got error %v, want %q", given, err, want)
		}
	}
}
