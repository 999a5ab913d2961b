package diagnosis

import "slices"

// Percentile interpolates linearly, as the benchmark does. It sorts the values, of which there must be some.
func Percentile(values []float64, share float64) float64 {
	slices.Sort(values)
	return ofSorted(values, share)
}

func ofSorted(values []float64, share float64) float64 {
	place := share * float64(len(values)-1)
	below := int(place)
	above := min(below+1, len(values)-1)
	return values[below] + (values[above]-values[below])*(place-float64(below))
}

// Distributions describes the measured requests of a trace. Each list holds
// the percentiles from 0 to 100, and is empty if no request has the value.
type Distributions struct {
	TTFT          []float64 `json:"ttft,omitempty"`
	Interactivity []float64 `json:"intvty,omitempty"`
	InputTokens   []float64 `json:"input_tokens,omitempty"`
	OutputTokens  []float64 `json:"output_tokens,omitempty"`
}

// DistributionsOf leaves out the warm-up and the requests that failed.
func DistributionsOf(requests []Request) Distributions {
	percentilesOf := func(value func(Request) *float64) (percentiles []float64) {
		var values []float64
		for _, r := range requests {
			if !r.Warmup && r.Error == "" && value(r) != nil {
				values = append(values, *value(r))
			}
		}
		slices.Sort(values)
		for percent := 0; percent <= 100 && len(values) > 0; percent++ {
			percentiles = append(percentiles, ofSorted(values, float64(percent)/100))
		}
		return percentiles
	}
	d := Distributions{
		TTFT:         percentilesOf(func(r Request) *float64 { return r.TTFT }),
		InputTokens:  percentilesOf(func(r Request) *float64 { return r.InputTokens }),
		OutputTokens: percentilesOf(func(r Request) *float64 { return r.OutputTokens }),
	}
	// Speed is the inverse of a percentile of ITL, as in a row.
	const nanosecond = 1e-9
	gaps := percentilesOf(func(r Request) *float64 {
		if r.ITL == nil || *r.ITL < nanosecond {
			return nil
		}
		return r.ITL
	})
	for _, seconds := range slices.Backward(gaps) {
		d.Interactivity = append(d.Interactivity, 1/seconds)
	}
	return d
}
