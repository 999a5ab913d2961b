package jobfiles

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/store/diagnosis"
)

// vLLM prints what it settled on, defaults and the checkpoint's quantization included, when its engine starts.
var (
	engineStart   = regexp.MustCompile(`Initializing an? (?:V\d )?LLM engine`)
	engineSetting = regexp.MustCompile(
		`(?:config:|,) (model|tensor_parallel_size|pipeline_parallel_size|data_parallel_size|quantization)='?([^,']{1,500})`)
	olderSetting      = regexp.MustCompile(`\b((?:tensor|pipeline|data)_parallel_size|port)=(\d+)`)
	engineSpeculation = regexp.MustCompile(`speculative_config=SpeculativeConfig\(method='(\w{1,40})'`)
)

// Launches gives each start of a server that a log or a command shows, as far as it can be read.
func Launches(part artifact.Part) (launches []diagnosis.Launch) {
	if isClients(part) {
		return nil
	}
	if part.Kind == artifact.CommandPart {
		return typedLaunches(part)
	}
	// A line that cannot be read states nothing here, and the point's own page reports it.
	_ = eachLine(textOf(part), func(raw []byte) error {
		switch {
		case len(launches) == mostLaunches:
			return errTooManyParts
		case bytes.Contains(raw, []byte(vllmArguments)) || bytes.Contains(raw, []byte(sglangArguments)):
			if launch, err := loggedArguments(terminalCodes.ReplaceAllString(string(raw), "")); err == nil {
				launch.Role = roleIn(part.Path)
				launches = append(launches, launch)
			}
		case bytes.Contains(raw, []byte("args: Namespace(")) && bytes.Contains(raw, []byte("tensor_parallel_size=")):
			launches = append(launches, olderLaunch(string(raw), roleIn(part.Path)))
		case bytes.Contains(raw, []byte("LLM engine")) && engineStart.Match(raw):
			launches = withEngineSettings(launches, string(raw), roleIn(part.Path))
		}
		return nil
	})
	return launches
}

func typedLaunches(part artifact.Part) (launches []diagnosis.Launch) {
	statements, _ := scriptIn(textOf(part)) // the point's own page reports one that cannot be read
	for _, words := range statements {
		launch := typedCommand(words)
		if launch.Engine != "" && len(launch.Typed) > 0 && !slices.ContainsFunc(words, isClientWord) {
			launch.Role = roleIn(part.Path)
			launches = append(launches, launch)
		}
	}
	return launches
}

func isClientWord(word string) bool {
	return word == "bench" || strings.Contains(word, "bench_serving")
}

// olderLaunch takes the sizes from an older vLLM's list of all its arguments. The model there may be only the default.
func olderLaunch(line, role string) diagnosis.Launch {
	launch := diagnosis.Launch{Engine: "vllm", Role: role, Command: []string{"vllm serve"}, Logged: map[string]string{}}
	for _, match := range olderSetting.FindAllStringSubmatch(line, -1) {
		launch.Logged[flagName(match[1])] = match[2]
	}
	return launch
}

// withEngineSettings adds to the last launch what its engine says. With no arguments before it, it starts one.
func withEngineSettings(launches []diagnosis.Launch, line, role string) []diagnosis.Launch {
	if len(launches) == 0 || launches[len(launches)-1].Command == nil {
		launches = append(launches, diagnosis.Launch{Engine: "vllm", Role: role, Logged: map[string]string{}})
	}
	last := launches[len(launches)-1]
	for _, match := range engineSetting.FindAllStringSubmatch(line, -1) {
		if name := flagName(match[1]); last.Setting(name) == "" {
			last.Logged[name] = safeValue(name, match[2])
		}
	}
	if match := engineSpeculation.FindStringSubmatch(line); match != nil && last.Setting("speculative-config") == "" {
		last.Logged["speculative-config"] = `{"method":"` + match[1] + `"}`
	}
	return launches
}

// Fields gives the fields of a row that a launch states.
func Fields(launch diagnosis.Launch) map[string]string {
	return artifact.LaunchFields(launch.Engine, func(flag string) string {
		value := launch.Setting(flag)
		switch {
		case flag == "disaggregation-mode" && !slices.Contains([]string{"prefill", "decode"}, value):
			return launch.Role
		case flag == "tp-size" && hidesSizes(launch):
			return ""
		case flag == "tp-size" && value == "" && launch.Logged != nil: // vLLM lists only what is not the default
			return "1"
		case strings.Contains(value, "$"): // a script's variable
			return ""
		}
		return value
	})
}

// hidesSizes is true of a command that leaves some of its sizes to variables or to a file of settings.
func hidesSizes(launch diagnosis.Launch) bool {
	for flag, value := range launch.Typed {
		isSize := strings.HasSuffix(flag, "parallel-size") || slices.Contains([]string{"dp", "pp", "dp-size", "pp-size"}, flag)
		if flag == "config" || isSize && strings.Contains(value, "$") {
			return true
		}
	}
	return false
}

// isClients is true of the benchmark client's own command, and of its log, which may echo the server's.
func isClients(part artifact.Part) bool {
	return strings.HasPrefix(strings.ToLower(path.Base(part.Path)), "benchmark")
}
