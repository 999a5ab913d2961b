package browsertest

import (
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// The events here go through the browser's own input path, so that they scroll
// the page, or not, as a reader's would.

// The keys that may be held down.
const (
	noKey    = 0
	ctrlKey  = 2
	shiftKey = 8
)

// point is a place in the window.
type point struct{ X, Y float64 }

func (a point) plus(dx, dy float64) point { return point{X: a.X + dx, Y: a.Y + dy} }

// toward gives the point at a share of the way to another.
func (a point) toward(b point, share float64) point { return a.plus(share*(b.X-a.X), share*(b.Y-a.Y)) }

const gestureSteps = 8

func (p tab) mouse(at point, event input.DispatchMouseEventParams) {
	p.Helper()
	event.X, event.Y = at.X, at.Y
	if _, err := chromedp.Call(p.ctx, input.DispatchMouseEvent, event); err != nil {
		p.Fatal(err)
	}
}

func (p tab) hover(at point) {
	p.Helper()
	p.mouse(at, input.DispatchMouseEventParams{Type: input.DispatchMouseEventTypeMouseMoved})
}

func (p tab) wheel(at point, down float64, keys int64) {
	p.Helper()
	p.hover(at)
	const across = 0.01 // the browser requires it, and a zero would not be sent
	p.mouse(at, input.DispatchMouseEventParams{Type: input.DispatchMouseEventTypeMouseWheel, DeltaX: across, DeltaY: down, Modifiers: keys})
}

func (p tab) drag(from, to point, keys int64) {
	p.Helper()
	held := func(kind input.DispatchMouseEventType) input.DispatchMouseEventParams {
		return input.DispatchMouseEventParams{Type: kind, Button: input.MouseButtonLeft, ClickCount: 1, Modifiers: keys}
	}
	p.hover(from)
	p.mouse(from, held(input.DispatchMouseEventTypeMousePressed))
	for step := 1.0; step <= gestureSteps; step++ {
		p.mouse(from.toward(to, step/gestureSteps), held(input.DispatchMouseEventTypeMouseMoved))
	}
	p.mouse(to, held(input.DispatchMouseEventTypeMouseReleased))
}

func (p tab) touch(kind input.DispatchTouchEventType, fingers ...point) {
	p.Helper()
	event := input.DispatchTouchEventParams{Type: kind, TouchPoints: []*input.TouchPoint{}}
	for i, at := range fingers {
		event.TouchPoints = append(event.TouchPoints, &input.TouchPoint{X: at.X, Y: at.Y, ID: new(float64(i))})
	}
	if _, err := chromedp.Call(p.ctx, input.DispatchTouchEvent, event); err != nil {
		p.Fatal(err)
	}
}

// tap has the browser time the touch, as ECharts takes a touch of over 300 ms for no tap.
func (p tab) tap(at point) {
	p.Helper()
	if _, err := chromedp.Call(p.ctx, input.SynthesizeTapGesture, input.SynthesizeTapGestureParams{X: at.X, Y: at.Y}); err != nil {
		p.Fatal(err)
	}
}

// swipe moves each finger from its place in one list to that in the other.
func (p tab) swipe(from, to []point) {
	p.Helper()
	p.touch(input.DispatchTouchEventTypeTouchStart, from...)
	for step := 1.0; step <= gestureSteps; step++ {
		var fingers []point
		for i := range from {
			fingers = append(fingers, from[i].toward(to[i], step/gestureSteps))
		}
		p.touch(input.DispatchTouchEventTypeTouchMove, fingers...)
	}
	p.touch(input.DispatchTouchEventTypeTouchEnd)
}

// phone opens a page on a touch screen, scrolled to its chart.
func (p tab) phone(path string) tab {
	p.Helper()
	p.do(chromedp.EmulateViewport(390, 844, chromedp.EmulateMobile, chromedp.EmulateTouch))
	p.open(path)
	eval[bool](p, `document.querySelector("figure.main").scrollIntoView(), true`)
	p.nextFrame()
	return p
}
