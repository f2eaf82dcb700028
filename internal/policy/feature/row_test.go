package feature

import (
	"testing"

	"github.com/mempolicy/mempolicy/internal/policy/contract"
)

func TestFeatureNamesAreDistinct(t *testing.T) {
	for _, k := range contract.Kinds() {
		if len(k.Features()) == 0 {
			t.Errorf("%s has no row", k)
		}
		for column, f := range k.Features() {
			if k.Column(f.Name) != column || f.Group == "" {
				t.Errorf("%s has the feature %+v twice, or in no group", k, f)
			}
		}
	}
}
