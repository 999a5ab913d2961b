package artifact

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/curvehouse/curvehouse/store/catalog"
	"github.com/curvehouse/curvehouse/store/result"
)

var (
	jobNamePattern = regexp.MustCompile(
		`^(.+)_([^_]+)_([^_]+)_((?:prefill-)?tp\d.*)` +
			`_disagg-(true|false)_spec-(.+?)_conc(\d+(?:[x_-]\d+)*)_([a-zA-Z].*?)(?:_recipe-([0-9a-f]+))?$`)
	rolePattern = regexp.MustCompile(
		`(?:^|_)(prefill-|decode-)?tp(\d+)(?:-pp(\d+))?(?:-dcp(\d+))?(?:-pcp(\d+))?-ep(\d+)-dpa?(true|false)(?:-nw(\d+))?`)
	offloadInName      = regexp.MustCompile(`_(?:kv|offload)([^_]+)`)
	plainLengthsInName = regexp.MustCompile(`_(\d+)_(\d+)(?:_|$)`)
	// A job's name that is too long is cut and ends in a hash, or is only a hash.
	cutJobName        = regexp.MustCompile(`(?:-[0-9a-f]{20}|^[0-9a-f]{64})$`)
	cutStemInEvalName = regexp.MustCompile(`(?:-[0-9a-f]{20}|eval_[0-9a-f]{64})_`)
	// A multi-node eval's name is never cut. It ends this part with whether it is disaggregated.
	evalPoolsInName = regexp.MustCompile(`_p` + evalPool + `_d` + evalPool + `_g(true|false)`)
)

// evalPool is workers, TP, PP, DCP, PCP, EP and DP attention.
const evalPool = `(\d+)x(\d+)p(\d+)c(\d+)k(\d+)e(\d+)d(true|false)`

// namedRole is an engine or a pool as a job's name gives it.
type namedRole struct {
	result.Role
	fields roleFields
}

func rolesInName(name string) []namedRole {
	if match := evalPoolsInName.FindStringSubmatch(name); match != nil {
		return []namedRole{evalPoolOf(match[1:8], prefillFields), evalPoolOf(match[8:15], decodeFields)}
	}
	var roles []namedRole
	for _, match := range rolePattern.FindAllStringSubmatch(name, 2) {
		roles = append(roles, namedRole{
			Role: result.Role{
				TP: countIn(match[2]), PP: sizeIn(match[3]), DCP: sizeIn(match[4]), PCP: sizeIn(match[5]), EP: sizeIn(match[6]),
				DPAttention: match[7] == "true", Workers: countIn(match[8]),
			},
			fields: fieldsOfRole(strings.TrimSuffix(match[1], "-")),
		})
	}
	return roles
}

func evalPoolOf(parts []string, fields roleFields) namedRole {
	return namedRole{fields: fields, Role: result.Role{
		Workers: countIn(parts[0]), TP: countIn(parts[1]), PP: sizeIn(parts[2]), DCP: sizeIn(parts[3]), PCP: sizeIn(parts[4]),
		EP: sizeIn(parts[5]), DPAttention: parts[6] == "true",
	}}
}

// countIn reads a part of a name, which is 0 if the name lacks it.
func countIn(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func sizeIn(digits string) int { return max(countIn(digits), 1) }

func numbersIn(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// job is what the name of a job says of it.
type job struct {
	experiment, precision, framework, topology, spec, runner, recipe string

	disagg bool
	concs  []string
}

// parseJob fails for a name cut before its hardware, which could be any job's.
func parseJob(name string) (job, bool) {
	uncut := cutJobName.ReplaceAllString(name, "")
	match := jobNamePattern.FindStringSubmatch(uncut)
	if match == nil || uncut != name && !strings.ContainsAny(match[8], "-_") && match[9] == "" {
		return job{}, false
	}
	return job{
		experiment: match[1], precision: match[2], framework: match[3], topology: match[4], disagg: match[5] == "true",
		spec: match[6], concs: numbersIn(match[7]), runner: match[8], recipe: match[9],
	}, true
}

// ran reports whether the job had this configuration. A conc of 0 is unknown.
func (j *job) ran(config *result.Config, conc int, c *catalog.Catalog) bool {
	model, _, _ := strings.Cut(j.experiment, "_")
	runner, _, _ := strings.Cut(j.runner, "_")
	framework, _ := c.FrameworkKey(j.framework)
	return c.ModelKey(model, "") == config.Model && c.HardwareKey(runner) == config.Hardware &&
		framework == config.Framework && c.PrecisionKey(j.precision) == config.Precision &&
		strings.EqualFold(j.spec, config.Spec) && (conc == 0 || slices.Contains(j.concs, strconv.Itoa(conc))) &&
		j.hasTopology(config)
}

func (j *job) hasTopology(config *result.Config) bool {
	roles := rolesInName(j.topology)
	if len(roles) == 2 && roles[1].TP > 0 && (j.disagg || roles[1].Workers > 0) {
		return config.Disagg && roles[0].is(config.Prefill) && roles[1].is(config.Decode)
	}
	return len(roles) > 0 && !config.Split() && roles[0].is(config.Prefill)
}

func (named namedRole) is(role result.Role) bool {
	role.GPUs = 0
	role.Hardware = ""
	return named.Role == role
}

// scenario is the zero Scenario when the experiment names no lengths.
func (j *job) scenario() result.Scenario {
	lengths, found := scenarioInName(j.experiment)
	if match := plainLengthsInName.FindStringSubmatch(j.experiment); !found && match != nil {
		lengths.ISL, _ = strconv.Atoi(match[1])
		lengths.OSL, _ = strconv.Atoi(match[2])
	}
	return lengths
}

func (j *job) measured(p *result.Point, c *catalog.Catalog) bool {
	named := "none"
	if match := offloadInName.FindStringSubmatch(j.experiment); match != nil {
		named = strings.ToLower(match[1])
	}
	sameOffload := named == "none" || named == "off"
	if p.Offload != "off" {
		_, afterMedium, _ := strings.Cut(named, "-")
		sameOffload = !sameOffload && slices.Contains([]string{"", named, afterMedium}, p.OffloadBackend)
	}
	return j.ran(&p.Config, p.Conc, c) && j.scenario() == p.Scenario && sameOffload && strings.HasPrefix(p.Fingerprint, j.recipe)
}

func (j *job) evaluated(e *result.Eval, c *catalog.Catalog) bool {
	return j.ran(&e.Config, e.Conc, c) && (e.Scenario == result.Scenario{} || j.scenario() == e.Scenario)
}

// mismatches counts what the whole words of a job's name say against a point. It
// only orders a search: a cut name fits many points.
func mismatches(stem string, p *result.Point, c *catalog.Catalog) (count int) {
	visible := cutJobName.ReplaceAllString(stem, "")
	words := strings.Split(visible, "_")
	if visible != stem {
		words = words[:len(words)-1]
	}
	unless := func(fits bool) {
		if !fits {
			count++
		}
	}
	unless(len(words) > 0 && c.ModelKey(words[0], "") == p.Model)
	unless(slices.ContainsFunc(words, func(word string) bool { return c.PrecisionKey(word) == p.Precision }))
	unless(slices.ContainsFunc(words, func(word string) bool {
		framework, _ := c.FrameworkKey(word)
		return framework == p.Framework
	}))
	lengths, named := scenarioInName(visible)
	unless(!named || lengths == p.Scenario)
	for _, word := range words {
		if concs, found := strings.CutPrefix(word, "conc"); found {
			unless(slices.Contains(numbersIn(concs), strconv.Itoa(p.Conc)))
		}
	}
	roles := []result.Role{p.Prefill, p.Decode}
	for i, role := range rolesInName(visible) {
		unless(role.TP == roles[i].TP && role.PP == roles[i].PP && role.EP == roles[i].EP)
	}
	return count
}
