package train

import "github.com/mempolicy/mempolicy/policy"

// levels hold how far each stream's odds for an action lie from those of the mixture.
// Without them, the weights would go on telling the streams apart, which is of no use
// on any other data. They serve in training only.
type levels map[action][]*float32 // by stream

type action struct {
	kind   policy.Kind
	output uint8
}

func (l *levels) of(k policy.Kind, output uint8, stream int) *float32 {
	if *l == nil {
		*l = levels{}
	}
	a := action{k, output}
	if stream >= len((*l)[a]) {
		(*l)[a] = extend((*l)[a], stream+1-len((*l)[a]))
	}
	if (*l)[a][stream] == nil {
		(*l)[a][stream] = new(float32)
	}
	return (*l)[a][stream]
}

// centre leaves to the network whatever the streams have in common.
func (l levels) centre(k policy.Kind) {
	for a, streams := range l {
		if a.kind != k {
			continue
		}
		var sum, n float32
		for _, level := range streams {
			if level != nil {
				sum, n = sum+*level, n+1
			}
		}
		for _, level := range streams {
			if level != nil {
				*level -= sum / n
			}
		}
	}
}
