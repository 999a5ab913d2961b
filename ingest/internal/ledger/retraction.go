package ledger

import (
	"fmt"
	"slices"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

// Withdrawn reports whether a point, or with ID 0 the run, is retracted.
func (l *Ledger) Withdrawn(pointID int64) bool {
	return pointID == 0 && l.Retracted || slices.Contains(l.RetractedPoints, pointID)
}

func (l *Ledger) foldRetraction(o Op) {
	if o.Reinstates != "" {
		l.Reinstated = append(l.Reinstated, o.Reinstates)
	}
	if o.PointID == 0 {
		l.Retracted = o.Decision == Retract
		return
	}
	l.RetractedPoints = slices.DeleteFunc(l.RetractedPoints, func(id int64) bool { return id == o.PointID })
	if o.Decision == Retract {
		l.RetractedPoints = append(l.RetractedPoints, o.PointID)
		if l.Measurements == nil {
			l.Measurements = map[int64]string{}
		}
		l.Measurements[o.PointID] = o.Measurement
	}
}

// Measurement tells a point by what neither an alias nor a publisher changes.
func Measurement(p *result.Point) string {
	throughput, _ := p.Metrics.Get(catalog.TotalRate)
	return fmt.Sprint(p.ISL, p.OSL, p.Conc, throughput)
}

// MarkRetracted marks a run's retracted points. An ID changes when a mirrored
// row gives way to the run's own artifact, and the retraction must not lapse:
// the point that it leads to, or the one with the same measurement, takes over
// the ID. moves leads from the IDs that such points had.
func (l *Ledger) MarkRetracted(points []result.Point, aliases map[int64]int64) (moves map[int64]int64) {
	moves = map[int64]int64{}
	for _, id := range l.RetractedPoints {
		at := slices.IndexFunc(points, func(p result.Point) bool { return p.ID == id || p.ID == aliases[id] })
		if at < 0 {
			at = onlyPointWith(points, l.Measurements[id])
		}
		if at < 0 {
			continue
		}
		moves[points[at].ID] = id
		points[at].ID = id
		points[at].Retracted = true
	}
	return moves
}

// onlyPointWith gives the index of the point with a measurement, or -1 if there are none or several.
func onlyPointWith(points []result.Point, measurement string) int {
	same := func(p result.Point) bool { return Measurement(&p) == measurement }
	at := slices.IndexFunc(points, same)
	if at < 0 || slices.ContainsFunc(points[at+1:], same) {
		return -1
	}
	return at
}
