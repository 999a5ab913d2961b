package curve

// thinWidth is where interpolation stops being trustworthy: with points held out of public
// frontiers, the line missed them by a median of 8% up to it, and by 13% to 54% past it.
const thinWidth = 2

// Stretch is the part of a line between two neighbouring frontier points.
type Stretch struct{ From, To *Placed }

// Width is how many times further along x the stretch ends than it starts.
func (s Stretch) Width() float64 { return s.To.X / s.From.X }

// Thin reports whether the stretch's points are over 2× apart.
func (s Stretch) Thin() bool { return s.Width() > thinWidth }

// Stretches lists the parts of the line, by ascending x.
func (t *Trace) Stretches() []Stretch {
	var stretches []Stretch
	for i := 1; i < len(t.Frontier); i++ {
		stretches = append(stretches, Stretch{From: t.Frontier[i-1], To: t.Frontier[i]})
	}
	return stretches
}
