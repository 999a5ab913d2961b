package signoff

import (
	"net/url"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/curve"
	"github.com/curvehouse/curvehouse/store/result"
	"github.com/curvehouse/curvehouse/store/review"
)

func (j *judge) upstreamImage() outcome {
	return j.eachPoint(func(p curve.Point) outcome { return j.imageOf(p).atPoint(p, "") })
}

func (j *judge) imageOf(p curve.Point) outcome {
	at := slices.IndexFunc(j.lists.Images, func(rule catalog.UpstreamImage) bool { return rule.Key == p.Framework })
	if at < 0 || len(j.lists.Images[at].Prefixes) == 0 || !slices.Contains(j.lists.EstablishedHardware, p.Hardware) {
		return notApplicable("By %s, no framework and hardware of this run is held to an upstream image", dated(j.lists.AsOf.Images))
	}
	if p.Image == "" {
		return unknown("The row does not name its image")
	}
	prefixes := j.lists.Images[at].Prefixes
	// Recipes for Enroot write # after the registry, and Docker Hub may be spelled out.
	name := strings.TrimPrefix(strings.Replace(p.Image, "#", "/", 1), "docker.io/")
	framework := j.Catalog.FrameworkLabel(p.Framework)
	if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		return pass("%s is one of %s's own images", quoted(p.Image), framework)
	}
	return fail("%s is not one of %s's own images, which start with %s by %s",
		quoted(p.Image), framework, quoted(strings.Join(prefixes, " or ")), dated(j.lists.AsOf.Images))
}

func (j *judge) engineFirst() outcome {
	return j.eachCurve(func(c *review.Curve) outcome { return j.openEngineFor(c.Run.CurveKey) })
}

func (j *judge) openEngineFor(key result.CurveKey) outcome {
	isOpen := func(framework string) bool { return slices.Contains(j.lists.OpenEngines, framework) }
	if isOpen(key.Framework) || !slices.Contains(j.lists.EstablishedHardware, key.Hardware) {
		return notApplicable("Every curve is of vLLM or SGLang, or on hardware that is new by %s", dated(j.lists.AsOf.Images))
	}
	goesFirst := func(other result.CurveKey) bool {
		return other.Model == key.Model && other.Hardware == key.Hardware && isOpen(other.Framework)
	}
	what := say("%s on %s", j.model(key.Model), j.hardware(key.Hardware))
	if at := slices.IndexFunc(j.Published, goesFirst); at >= 0 {
		first := j.Published[at]
		chart := url.Values{"g_model": {first.Model}, "i_seq": {first.Name()}, "i_prec": {first.Precision}, "i_gpus": {first.Series()}}
		return pass("%s is published with %s", what, j.Catalog.FrameworkLabel(first.Framework)).at("/inference?" + chart.Encode())
	}
	for i := range j.Review.Curves {
		if own := j.Review.Curves[i].Run.CurveKey; goesFirst(own) {
			return pass("This run measures %s with %s too", what, j.Catalog.FrameworkLabel(own.Framework)).at(j.section("curves"))
		}
	}
	if len(j.Published) == 0 {
		return unknown("This warehouse has no published results in which to look for %s with vLLM or SGLang", what)
	}
	return j.unlessPartial(fail("No vLLM or SGLang curve of %s is published here or in this run", what)).at(j.section("curves"))
}

func (j *judge) deprecated() outcome {
	return j.eachCurve(func(c *review.Curve) outcome { return j.deprecationOf(c.Run.CurveKey) }).at(j.section("curves"))
}

func (j *judge) deprecationOf(key result.CurveKey) outcome {
	if j.run.Date == "" {
		return unknown("The run has no date")
	}
	list := dated(j.lists.AsOf.Deprecations)
	for _, d := range j.lists.Deprecations {
		if d.Ends(key, j.run.Date) {
			return fail("%s has been deprecated since %s by %s, and the run is dated %s", j.subjectOf(d, key), d.From, list, j.run.Date)
		}
	}
	if _, known := j.Catalog.LookupModel(key.Model); !known {
		return unknown("The catalog does not know the model %s, so %s cannot speak of it", quoted(key.Model), list)
	}
	return pass("By %s, no model or scenario of this run was deprecated on %s", list, j.run.Date)
}

// subjectOf names as much of a curve as a deprecation does.
func (j *judge) subjectOf(d catalog.Deprecation, key result.CurveKey) sentence {
	subject := say("Every model")
	if len(d.Models) > 0 {
		subject = j.model(key.Model)
	}
	if d.Precision != "" {
		subject = say("%s in %s", subject, strings.ToUpper(d.Precision))
	}
	if d.Scenario != "" {
		subject = say("%s at %s", subject, key.Name())
	}
	return subject
}
