package jobfiles

import (
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// metricSeries is what is wanted of server_metrics_export.json.
type metricSeries struct{ measured, warmup metricSet }

// seriesReader walks that file token by token. Most of its bytes are histograms' buckets, which it skips.
type seriesReader struct {
	*jsontext.Decoder
	job *Reader
	// text is the file, and read how much of it the decoder has taken.
	text io.Reader
	read int64
}

// Read stops a single value from filling the memory.
func (s *seriesReader) Read(p []byte) (int, error) {
	if s.read-s.InputOffset() > maxLineBytes {
		return 0, fmt.Errorf("one value is past the limit of %d MiB", maxLineBytes>>20)
	}
	n, err := s.text.Read(p)
	s.read += int64(n)
	return n, err
}

func (r *Reader) readMetricsSeries(_ string, text io.Reader) (bool, error) {
	s := &seriesReader{job: r, text: text}
	s.Decoder = jsontext.NewDecoder(s, lenient)
	err := s.eachField(func(name string) error {
		switch name {
		case "metrics":
			return s.readMetrics(&r.series.measured)
		case "warmup_metrics":
			return s.readMetrics(&r.series.warmup)
		}
		return s.SkipValue()
	})
	found := len(r.series.measured.metrics)+len(r.series.warmup.metrics) > 0
	if err == nil && !found {
		return false, errUnknownMetrics
	}
	return found, jsonFault(err)
}

// each calls read for each member of an object or an array, which starts with open. It takes null for an empty one.
func (s *seriesReader) each(open, end jsontext.Kind, read func() error) error {
	token, err := s.ReadToken()
	if err != nil || token.Kind() == 'n' {
		return err
	}
	if token.Kind() != open {
		return errUnknownShape
	}
	for s.PeekKind() != end {
		if err := read(); err != nil {
			return err
		}
	}
	_, err = s.ReadToken()
	return err
}

func (s *seriesReader) eachItem(read func() error) error { return s.each('[', ']', read) }

func (s *seriesReader) eachField(read func(name string) error) error {
	return s.each('{', '}', func() error {
		name, err := s.ReadToken()
		if err != nil {
			return err
		}
		return read(name.String())
	})
}

func (s *seriesReader) readMetrics(into *metricSet) error {
	return s.eachField(func(name string) error {
		wanted := newMetric(name)
		if wanted.meaning == unwanted {
			return s.SkipValue()
		}
		var found []metric
		err := s.eachField(func(field string) error {
			if field != "series" {
				return s.SkipValue()
			}
			return s.eachItem(func() error {
				if len(found) == maxParts*len(rankLabels) {
					return errTooManyParts
				}
				found = append(found, wanted)
				return s.readSeries(&found[len(found)-1])
			})
		})
		// A sum over some of the engines would be wrong, but KV use is each engine's own.
		if err != nil && wanted.meaning != kvUse {
			return err
		}
		for _, m := range found {
			if err := into.add(m); err != nil {
				return err
			}
		}
		return err
	})
}

func (s *seriesReader) readSeries(m *metric) error {
	return s.eachField(func(field string) error {
		switch {
		case field == "endpoint_url":
			return s.decode(&m.endpoint)
		case field == "labels":
			return s.decode(&m.labels)
		case field == "stats":
			return s.readStats(&m.stats)
		case field == "timeslices" && (m.meaning.isGauge() || m.meaning.isCounter()):
			return s.eachItem(func() error { return s.readSlice(m) })
		}
		return s.SkipValue()
	})
}

// decode takes a small value whole, so that its size is bounded.
func (s *seriesReader) decode(into any) error {
	value, err := s.ReadValue()
	if err != nil {
		return err
	}
	return json.Unmarshal(value, into, lenient)
}

func (s *seriesReader) readStats(stats *metricStats) error {
	err := s.decode(stats)
	for _, value := range []**float64{&stats.Mean, &stats.Peak, &stats.Total, &stats.Count, &stats.Sum} {
		if *value != nil && (err != nil || !isSound(**value)) {
			*value = nil
		}
	}
	return err
}

func (s *seriesReader) readSlice(m *metric) error {
	var slice struct {
		Start float64  `json:"start_ns"`
		End   float64  `json:"end_ns"`
		Mean  *float64 `json:"avg"`
		Rate  *float64 `json:"rate"`
	}
	if err := s.decode(&slice); err != nil {
		return err
	}
	value := slice.Mean
	if m.meaning.isCounter() && slice.Rate != nil {
		value = new(*slice.Rate * (slice.End - slice.Start) / 1e9)
	}
	if value == nil || !isSound(*value) || !isInstant(slice.Start/1e9) {
		return nil
	}
	m.samples = append(m.samples, diagnosis.Sample{T: slice.Start / 1e9, Value: *value})
	return s.job.countSample()
}

func (s metricSet) span() (all Span) {
	for _, m := range s.metrics {
		all = all.withAll(m.samples)
	}
	return all
}
