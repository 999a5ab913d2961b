package signoff

import (
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/result"
)

func (j *judge) changelog() outcome {
	if j.run.Origin == result.FromImport {
		return notApplicable("A local import has no pull request to name")
	}
	if len(j.run.Changelog.Entries) == 0 {
		return unknown("No changelog of this run is known here")
	}
	links, keys := j.prLinks(), j.configKeys()
	o := firstOfGravest(links, keys)
	if o.status == Pass {
		o = links.then(", and %s", keys.sentence)
	}
	return o.at(j.section("changelog"))
}

func (j *judge) prLinks() outcome {
	own := j.run.PR
	if j.Pull != nil {
		own = j.Pull.Number
	}
	if own == 0 {
		return unknown("The run's pull request is not known, so pr-link cannot be checked")
	}
	o := pass("Its pr-link names PR %d", own)
	for _, entry := range j.run.Changelog.Entries {
		switch repo, linked := result.ParsePullRef(entry.PRLink); {
		case entry.PRLink == "":
			return fail("An entry has no pr-link, which should name PR %d", own)
		case linked == 0:
			return fail("The pr-link %s names no pull request, and should name PR %d", quoted(entry.PRLink), own)
		case linked != own:
			return fail("A pr-link names PR %d, but this run belongs to PR %d", linked, own)
		case repo != "" && j.run.Repo != "" && !strings.EqualFold(repo, j.run.Repo):
			o = unknown("A pr-link names PR %d of %s, which is this run's only if that is an old name of %s",
				linked, quoted(repo), quoted(j.run.Repo))
		}
	}
	return o
}

// configKeys matches keys to results by the words of their names, as a row does not name its key.
func (j *judge) configKeys() outcome {
	switch unmatched := j.Review.UnmatchedKeys; {
	case len(unmatched) == 1:
		return j.unlessPartial(fail("The config key %s has no results", quoted(unmatched[0])))
	case len(unmatched) > 1:
		return j.unlessPartial(fail("%d config keys have no results, such as %s", len(unmatched), quoted(unmatched[0])))
	}
	keys := j.benchmarkKeys()
	for _, key := range keys {
		if len(key.lines) == 0 {
			return j.unlessPartial(fail("The config key %s has an eval, and no benchmark point", quoted(key.name)))
		}
	}
	keys = slices.DeleteFunc(keys, matchedKey.isPattern) // a pattern may stand for a key that is named too
	for _, key := range keys {
		rivals := slices.DeleteFunc(slices.Clone(keys), func(other matchedKey) bool { return !other.isWithin(key) })
		if len(rivals) > len(key.lines) {
			return unknown("The config keys %s and %s match the same results, and a row does not say which key it is of",
				quoted(rivals[0].name), quoted(rivals[1].name))
		}
	}
	return pass("every config key has results")
}

// matchedKey is a config key with the lines of points that it may stand for.
type matchedKey struct {
	name  string
	lines []result.Line
}

func (k matchedKey) isPattern() bool { return strings.Contains(k.name, "*") }

func (k matchedKey) isWithin(other matchedKey) bool {
	return !slices.ContainsFunc(k.lines, func(line result.Line) bool { return !slices.Contains(other.lines, line) })
}

// benchmarkKeys gives each key that asks for points, once.
func (j *judge) benchmarkKeys() (keys []matchedKey) {
	var lines []result.Line
	for _, p := range j.points {
		if !slices.Contains(lines, p.Line()) {
			lines = append(lines, p.Line())
		}
	}
	seen := map[string]bool{}
	for _, entry := range j.run.Changelog.Entries {
		for _, name := range entry.ConfigKeys {
			if entry.Retired || entry.EvalsOnly || seen[name] {
				continue
			}
			seen[name] = true
			matching := slices.DeleteFunc(slices.Clone(lines), func(line result.Line) bool { return !j.Catalog.MatchesKey(name, line) })
			keys = append(keys, matchedKey{name: name, lines: matching})
		}
	}
	return keys
}
