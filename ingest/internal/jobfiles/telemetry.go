package jobfiles

import (
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// gpuTrack is one GPU in one file of telemetry.
type gpuTrack struct {
	file  string
	index int
	// onNodeClock is set for nvidia-smi, whose times have no zone.
	onNodeClock bool
	samples     map[diagnosis.Quantity][]diagnosis.Sample
}

var gpuQuantities = []diagnosis.Quantity{diagnosis.Power, diagnosis.Temperature, diagnosis.Clock}

// gpuColumns gives the names that nvidia-smi and amd-smi have for each, best first.
var gpuColumns = map[diagnosis.Quantity][]string{
	diagnosis.Power:       {"power.draw", "power.draw.average", "power.draw.instant", "socket_power"},
	diagnosis.Temperature: {"temperature.gpu", "hotspot", "edge"},
	diagnosis.Clock:       {"clocks.current.sm", "clocks.sm", "gfx_0_clk"},
}

// telemetryHeader holds the places of columns, which are -1 for those that are absent.
type telemetryHeader struct {
	width, time, index int
	values             map[diagnosis.Quantity]int
}

func readTelemetryHeader(cells []string) (h telemetryHeader, ok bool) {
	names := make([]string, len(cells))
	for i, cell := range cells {
		names[i], _, _ = strings.Cut(strings.ToLower(strings.TrimSpace(cell)), " ") // nvidia-smi adds " [W]"
	}
	find := func(choices ...string) int {
		for _, name := range choices {
			if at := slices.Index(names, name); at >= 0 {
				return at
			}
		}
		return -1
	}
	h = telemetryHeader{width: len(cells), time: find("timestamp"), index: find("index", "gpu"), values: map[diagnosis.Quantity]int{}}
	for _, q := range gpuQuantities {
		if at := find(gpuColumns[q]...); at >= 0 {
			h.values[q] = at
		}
	}
	return h, h.time >= 0 && h.index >= 0 && len(h.values) > 0
}

func telemetryTime(cell string) (seconds float64, onNodeClock bool) {
	cell = strings.TrimSpace(cell)
	if seconds, err := strconv.ParseFloat(cell, 64); err == nil {
		return seconds, false
	}
	if t, err := time.Parse(time.RFC3339, cell); err == nil {
		return unixSeconds(t), false
	}
	t, _ := time.Parse(time.DateTime, strings.ReplaceAll(cell, "/", "-")) // the zero time is no instant
	return unixSeconds(t), true
}

// readTelemetry reads gpu_metrics.csv, which has a line a second for each GPU of the node.
func (r *Reader) readTelemetry(name string, text io.Reader) (bool, error) {
	var header telemetryHeader
	gpus := map[int]*gpuTrack{}
	err := eachRecord(text, func(cells []string) error {
		// amd-smi repeats its header, and starts with a line of advice.
		if header.width == 0 || strings.EqualFold(cells[min(header.time, len(cells)-1)], "timestamp") {
			if next, ok := readTelemetryHeader(cells); ok {
				header = next
			}
			return nil
		}
		if len(cells) < header.width {
			return errBadLine
		}
		t, onNodeClock := telemetryTime(cells[header.time])
		index, err := strconv.Atoi(strings.TrimSpace(cells[header.index]))
		if err != nil || !isInstant(t) {
			return errBadLine
		}
		if gpus[index] == nil {
			if len(r.telemetry) == maxParts {
				return errTooManyParts
			}
			samples := map[diagnosis.Quantity][]diagnosis.Sample{}
			gpus[index] = &gpuTrack{file: name, index: index, onNodeClock: onNodeClock, samples: samples}
			r.telemetry = append(r.telemetry, gpus[index])
		}
		for q, at := range header.values {
			if value := number(cells[at]); value != nil {
				gpus[index].samples[q] = append(gpus[index].samples[q], diagnosis.Sample{T: t, Value: *value})
				err = r.countSample()
			}
		}
		return err
	})
	switch {
	case header.width == 0 && !errors.Is(err, errEmpty):
		err = errors.New("it has no comma-separated header of nvidia-smi or amd-smi, with a timestamp and a GPU's index")
	case len(gpus) == 0 && err == nil:
		err = errors.New("it has only a header")
	}
	return len(gpus) > 0, err
}

func (g *gpuTrack) span() (s Span) {
	for _, samples := range g.samples {
		s = s.withAll(samples)
	}
	return s
}

// gpuFigures gives each GPU's means over the measurement, and its tracks.
// The file starts before the model loads, so without a window there are no means.
func gpuFigures(gpus []*gpuTrack, window Span) (figures []diagnosis.GPU, tracks []track) {
	severalNodes := slices.ContainsFunc(gpus, func(g *gpuTrack) bool { return g.file != gpus[0].file })
	for _, g := range gpus {
		f := diagnosis.GPU{Index: g.index}
		if severalNodes {
			f.Node = clip(strings.TrimSuffix(g.file, ".csv"), 200)
		}
		_, f.Power = within(g.samples[diagnosis.Power], window)
		_, f.Temperature = within(g.samples[diagnosis.Temperature], window)
		_, f.Clock = within(g.samples[diagnosis.Clock], window)
		figures = append(figures, f)
		for _, q := range gpuQuantities {
			tracks = append(tracks, newTrack(q, f.Name(), g.samples[q]))
		}
	}
	return figures, tracks
}
