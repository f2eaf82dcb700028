package nn

import "math"

const (
	beta1   = 0.9
	beta2   = 0.999
	epsilon = 1e-8
	// negligible is far below epsilon, yet its square is not a denormal.
	negligible = 1e-15
)

// Adam optimises one slice of parameters, with β₁ = 0.9, β₂ = 0.999 and
// ε = 1e-8. The zero value with a Rate is ready.
type Adam struct {
	Rate  float32 // learning rate; may change between steps
	Decay float32 // decoupled weight decay, as in AdamW

	steps        int
	mean, square []float32 // moving averages of the gradient and its square
}

// adamStep holds the coefficients of one step.
type adamStep struct {
	keep, rate, epsilon  float32 // with the bias corrections folded in
	meanGain, squareGain float32
	tiny, tinySquare     float32
}

// Step applies θ −= Rate·(m̂/(√v̂ + ε) + Decay·θ) and leaves grad as it is.
// Values below 1e-15 count as zero, so that none decays into a slow denormal.
func (a *Adam) Step(params, grad []float32) {
	if a.steps == 0 {
		a.mean, a.square = make([]float32, len(params)), make([]float32, len(params))
	}
	checkLength("params", params, len(a.mean))
	checkLength("grad", grad, len(params))
	a.steps++
	meanBias := 1 - math.Pow(beta1, float64(a.steps))
	rootBias := math.Sqrt(1 - math.Pow(beta2, float64(a.steps)))
	s := adamStep{
		keep:     1 - a.Rate*a.Decay,
		rate:     float32(float64(a.Rate) * rootBias / meanBias),
		epsilon:  float32(epsilon * rootBias),
		meanGain: 1 - beta1, squareGain: 1 - beta2,
		tiny: negligible, tinySquare: negligible * negligible,
	}
	if useAVX2 {
		adamAVX2(&s, params, grad, a.mean, a.square)
		return
	}
	for i := range params {
		g, m, v := flush(grad[i], s.tiny), a.mean[i], a.square[i]
		m = flush(m+s.meanGain*(g-m), s.tiny)
		v = flush(v+s.squareGain*(g*g-v), s.tinySquare)
		a.mean[i], a.square[i] = m, v
		direction := m / (float32(math.Sqrt(float64(v))) + s.epsilon)
		params[i] = flush(s.keep*params[i]-s.rate*direction, s.tiny)
	}
}

// flush rounds magnitudes below limit to zero.
func flush(v, limit float32) float32 {
	const signBit = 1 << 31
	if math.Float32bits(v)&^signBit < math.Float32bits(limit) {
		return 0
	}
	return v
}
