package main

import (
	"fmt"
	"log"
	"slices"
	"strings"
	"time"
)

// both lists the binary and, if there is one, the one beside it.
func (b *bench) both() []*bench {
	if b.beside == nil {
		return []*bench{b}
	}
	return []*bench{b, b.beside}
}

// samples are each binary's values of one measure.
type samples map[*bench][]float64

func (s samples) add(b *bench, values ...float64) { s[b] = append(s[b], values...) }

// byTurns measures each binary n times, so that both meet the same changes in the machine's speed.
func (b *bench) byTurns(n int, measure func(b *bench, i int) float64) samples {
	all := samples{}
	for i := range n {
		order := b.both()
		if i%2 == 1 { // the second to go meets the garbage collection of the first
			slices.Reverse(order)
		}
		for _, one := range order {
			all.add(one, measure(one, i))
		}
	}
	return all
}

// compare reports the median of some samples, with its ratio to that of the binary beside.
func (b *bench) compare(measure, unit string, s samples) {
	b.report(measure, "%s", b.figure(unit, s, 0.5))
}

func (b *bench) figure(unit string, s samples, q float64) string {
	own := quantile(s[b], q)
	if len(s[b.beside]) == 0 {
		return fmt.Sprintf("%s %s", digits(own), unit)
	}
	other := quantile(s[b.beside], q)
	return fmt.Sprintf("%s %s, **%.2f** × %s", digits(own), unit, own/other, digits(other))
}

func digits(value float64) string {
	if value < 10 {
		return fmt.Sprintf("%.2g", value)
	}
	return fmt.Sprintf("%.0f", value)
}

// results is a table of measures against warehouse sizes.
type results struct {
	measures []string
	figures  map[string][]string
}

func (b *bench) report(measure, format string, args ...any) {
	r := b.results
	figure := fmt.Sprintf(format, args...)
	if r.figures[measure] == nil {
		r.measures = append(r.measures, measure)
	}
	r.figures[measure] = append(r.figures[measure], figure)
	log.Println(measure+":", figure)
}

func (r *results) print(sizes []string) {
	fmt.Printf("| Measure | %s points |\n", strings.Join(sizes, " points | "))
	fmt.Printf("|---%s|\n", strings.Repeat("|--:", len(sizes)))
	for _, measure := range r.measures {
		fmt.Printf("| %s | %s |\n", measure, strings.Join(r.figures[measure], " | "))
	}
}

// timed gives how many milliseconds something takes.
func timed(do func()) float64 {
	start := time.Now()
	do()
	return float64(time.Since(start).Microseconds()) / 1000
}

func repeat(n int, measure func(i int) float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = measure(i)
	}
	return values
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1)+0.5)]
}

func median(values []float64) float64 { return quantile(values, 0.5) }
