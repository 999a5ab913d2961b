package signoff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/review"
)

// quoted is text that a run or a person wrote. Each format keeps it from being read as markup.
type quoted string

// sentence is our own words around some values, which may be quoted text or sentences. It has no full stop.
type sentence struct {
	format string
	values []any
}

func say(format string, values ...any) sentence { return sentence{format: format, values: values} }

func (s sentence) text(quote func(string) string) string {
	const longestQuote = 200
	values := slices.Clone(s.values)
	for i, value := range values {
		switch value := value.(type) {
		case quoted:
			values[i] = quote(review.Shorten(string(value), longestQuote))
		case sentence:
			values[i] = value.text(quote)
		}
	}
	return fmt.Sprintf(s.format, values...)
}

// isCopyOf is a quick way to tell that two sentences read the same.
func (s sentence) isCopyOf(other sentence) bool {
	return s.format == other.format && slices.EqualFunc(s.values, other.values, func(a, b any) bool {
		switch a := a.(type) {
		case string, quoted:
			return a == b
		case sentence:
			inner, ok := b.(sentence)
			return ok && a.isCopyOf(inner)
		}
		return false
	})
}

// outcome is the answer to a check, or to its part about one point or curve.
type outcome struct {
	status   Status
	sentence sentence
	link     string
}

func pass(format string, values ...any) outcome {
	return outcome{status: Pass, sentence: say(format, values...)}
}

func fail(format string, values ...any) outcome {
	return outcome{status: Fail, sentence: say(format, values...)}
}

func unknown(format string, values ...any) outcome {
	return outcome{status: Unknown, sentence: say(format, values...)}
}

func notApplicable(format string, values ...any) outcome {
	return outcome{status: NotApplicable, sentence: say(format, values...)}
}

func (o outcome) at(link string) outcome {
	o.link = link
	return o
}

// atPoint links to a part of a point's page.
func (o outcome) atPoint(p curve.Point, part string) outcome {
	return o.at(strings.TrimSuffix("/points/"+strconv.FormatInt(p.ID, 10)+"#"+part, "#"))
}

func (o outcome) then(format string, values ...any) outcome {
	o.sentence = say("%s%s", o.sentence, say(format, values...))
	return o
}

func (j *judge) section(anchor string) string { return j.run.Path() + "#" + anchor }

func firstOfGravest(outcomes ...outcome) outcome {
	return slices.MinFunc(outcomes, func(a, b outcome) int {
		return slices.Index(Statuses(), a.status) - slices.Index(Statuses(), b.status)
	})
}

// gravest gives the first of some outcomes with the gravest status, and says how far it holds for the rest.
// noun names what each is about. Those that do not apply are not counted.
func gravest(outcomes []outcome, noun string) outcome {
	first := firstOfGravest(outcomes...)
	if first.status == NotApplicable {
		return first
	}
	plain := func(o outcome) string { return o.sentence.text(review.Printable) }
	said := plain(first)
	applying, alike, same := 0, 0, 0
	for _, o := range outcomes {
		if o.status != NotApplicable {
			applying++
		}
		if o.status == first.status {
			alike++
			if o.sentence.isCopyOf(first.sentence) || plain(o) == said {
				same++
			}
		}
	}
	switch same {
	case applying:
		return first
	case alike:
		return first.then(" (%d of %s)", same, review.Plural(applying, noun))
	}
	others := map[Status]string{Fail: "failing", Unknown: "unknown", Pass: "passing"}[first.status]
	return first.then(" (%d of %s, with %d more %s)", same, review.Plural(applying, noun), alike-same, others)
}

// lacks says why some of the run's results are not here, or gives "".
func (j *judge) lacks() string {
	switch {
	case !j.run.Finished():
		return "the run is still in progress"
	case j.run.LacksResults():
		return "some of the run's results are missing"
	}
	return ""
}

// soFar takes back a pass that rests on only a part of the run.
func (j *judge) soFar(o outcome) outcome {
	if o.status == Pass {
		return j.unlessPartial(o)
	}
	return o
}

// unlessPartial makes an outcome Unknown if the results that are not here could change it.
func (j *judge) unlessPartial(o outcome) outcome {
	if why := j.lacks(); why != "" {
		o.status = Unknown
		return o.then(", but %s", why)
	}
	return o
}

// noPoints is the answer of a check about points for a run that has none.
func (j *judge) noPoints() outcome {
	return j.unlessPartial(notApplicable("The run has no benchmark points"))
}

// eachPoint asks something of every point that the run measured.
func (j *judge) eachPoint(ask func(curve.Point) outcome) outcome {
	if len(j.points) == 0 {
		return j.noPoints()
	}
	outcomes := make([]outcome, len(j.points))
	for i, p := range j.points {
		outcomes[i] = ask(p)
	}
	return j.soFar(gravest(outcomes, "point"))
}

// eachCurve asks something of every curve of the run.
func (j *judge) eachCurve(ask func(*review.Curve) outcome) outcome {
	if len(j.Review.Curves) == 0 {
		return j.noPoints()
	}
	outcomes := make([]outcome, len(j.Review.Curves))
	for i := range outcomes {
		outcomes[i] = ask(&j.Review.Curves[i])
	}
	return j.soFar(gravest(outcomes, "curve"))
}

// named gives a catalog's name as our own words, and any other as the run's.
func named(name string, known bool) sentence {
	if known {
		return say("%s", name)
	}
	return say("%s", quoted(name))
}

func (j *judge) model(key string) sentence {
	model, known := j.Catalog.LookupModel(key)
	return named(model.Release, known)
}

func (j *judge) hardware(key string) sentence {
	hardware, known := j.Catalog.LookupHardware(key)
	return named(hardware.Label, known)
}

// dated says how old a list is.
func dated(day string) string {
	if day == "" {
		return "the catalog's list"
	}
	return "the list of " + day
}
