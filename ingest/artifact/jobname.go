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
		`^(.+)_([^_]+)_([^_]+)_((?:prefill-)?tp\d.*)_disagg-(true|false)_spec-(.+?)_conc(\d+(?:[x_-]\d+)*)_([a-zA-Z].*?)(?:_recipe-([0-9a-f]+))?$`)
	rolePattern = regexp.MustCompile(
		`(?:^|_)(prefill-|decode-)?tp(\d+)(?:-pp(\d+))?(?:-dcp(\d+))?(?:-pcp(\d+))?-ep(\d+)-dpa?(true|false)(?:-nw(\d+))?`)
	offloadInName      = regexp.MustCompile(`_(?:kv|offload)([^_]+)`)
	plainLengthsInName = regexp.MustCompile(`_(\d+)_(\d+)(?:_|$)`)
	cutJobName         = regexp.MustCompile(`-[0-9a-f]{20}$`)
)

// namedRole is an engine or a pool as a job's name gives it.
type namedRole struct {
	result.Role
	fields roleFields
}

func rolesInName(name string) []namedRole {
	var roles []namedRole
	for _, match := range rolePattern.FindAllStringSubmatch(name, 2) {
		size := func(group int) int {
			n, _ := strconv.Atoi(match[group])
			return n
		}
		roles = append(roles, namedRole{
			Role: result.Role{
				TP: size(2), PP: max(size(3), 1), DCP: max(size(4), 1), PCP: max(size(5), 1), EP: max(size(6), 1),
				DPAttention: match[7] == "true", Workers: size(8),
			},
			fields: fieldsOfRole(strings.TrimSuffix(match[1], "-")),
		})
	}
	return roles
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
		spec: match[6], concs: strings.FieldsFunc(match[7], func(r rune) bool { return r < '0' || r > '9' }),
		runner: match[8], recipe: match[9],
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
	role.GPUs, role.Hardware = 0, ""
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
