package cases

import (
	"fmt"
	"testing"
)

func TestASampleIsBoundedAndHasEveryKindAndTheFirstEpisode(t *testing.T) {
	kinds := map[place]string{{"e500", 1}: "rare"}
	for i := range 1000 {
		for position := range 10 {
			kinds[place{fmt.Sprint("e", i), 2 * position}] = "common"
		}
	}
	chosen, fromFirst := choose(kinds, "e7", 20), 0
	for p := range chosen {
		if p.episode == "e7" {
			fromFirst++
		}
	}
	if len(chosen) > 25 || fromFirst < 5 || !chosen[place{"e500", 1}] {
		t.Errorf("chose %v", chosen)
	}
}
