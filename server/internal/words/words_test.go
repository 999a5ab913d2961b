package words

import (
	"testing"

	rt "github.com/curvehouse/curvehouse/store/result/resulttest"
)

func TestAThinFigureHasTwoDigits(t *testing.T) {
	for value, want := range map[float64]string{
		3092: "≈3,100", 10212: "≈10,000", 99.7: "≈100", 9.96: "≈10", 1.96: "≈2.0", 0.0996: "≈0.10", 0.0471: "≈0.047",
	} {
		rt.Same(t, want, Rough(value, true))
	}
	rt.Same(t, []string{"3,092", "≈$0.16", "$0.155", "≈1.5×", "1.46×"},
		[]string{Rough(3092, false), Dollars(0.1554, true), Dollars(0.1554, false), Times(1.463, true), Times(1.463, false)})
}
