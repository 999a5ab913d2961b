package jobfiles

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/curvehouse/curvehouse/store/diagnosis"
)

const (
	maxCommandBytes = 256 << 10
	maxCommands     = 64
)

var (
	flagWord       = regexp.MustCompile(`^--?[A-Za-z]`)
	assignmentWord = regexp.MustCompile(`^[A-Za-z_]\w*=`)
	engineNames    = []string{"vllm", "sglang", "trtllm", "atom"}
)

// readCommand reads a file such as vllm_command.txt. That of a helper, such as lmcache, is a role of its own.
func (r *Reader) readCommand(name string, text io.Reader) (bool, error) {
	if len(r.commands) == maxCommands {
		return false, fmt.Errorf("the job is past the limit of %d commands", maxCommands)
	}
	launch, err := commandIn(text)
	if err != nil {
		return false, err
	}
	launch.Role = roleIn(name)
	program := clip(strings.TrimSuffix(strings.ToLower(path.Base(name)), "_command.txt"), 40)
	if launch.Engine == "" && program != "server" && launch.Role == "" {
		launch.Role = program
	}
	launch.Engine = cmp.Or(launch.Engine, program)
	r.commands = append(r.commands, launch)
	return true, nil
}

func scriptIn(text io.Reader) (statements [][]string, err error) {
	data, err := io.ReadAll(io.LimitReader(text, maxCommandBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxCommandBytes {
		return nil, fmt.Errorf("it is past the limit of %d KiB", maxCommandBytes>>10)
	}
	return statementsIn(string(data))
}

func commandIn(text io.Reader) (launch diagnosis.Launch, err error) {
	statements, err := scriptIn(text)
	if err != nil {
		return launch, err
	}
	launch = launchAmong(statements)
	if len(launch.Typed) == 0 {
		return launch, errors.New("it holds no command with flags")
	}
	return launch, nil
}

// launchAmong gives the statement that starts a server, or else the last with flags, under the variables set before it.
func launchAmong(statements [][]string) (launch diagnosis.Launch) {
	var exported []string
	for _, words := range statements {
		if words[0] == "export" {
			words = words[1:]
		}
		if !slices.ContainsFunc(words, func(word string) bool { return !assignmentWord.MatchString(word) }) {
			exported = append(exported, words...)
			continue
		}
		if next := typedCommand(slices.Concat(exported, words)); len(next.Typed) > 0 {
			launch = next
		}
		if serverAt(words) > 0 {
			break
		}
	}
	return launch
}

// serverAt gives the place of the word that ends a server's own name, past any wrapper such as numactl. It gives 0 if there is none.
func serverAt(words []string) int {
	for i := 1; i < len(words); i++ {
		isModule := words[i-1] == "-m" && engineIn(words[i:i+1]) != ""
		if isModule || words[i] == "serve" && engineIn(words[i-1:i]) != "" {
			return i
		}
	}
	return 0
}

// groupEnd gives the place of the first flag after a word.
func groupEnd(words []string, after int) int {
	end := after + 1
	// A key may start with a dash.
	if end < len(words) && secretName.MatchString(words[after]) && !strings.Contains(words[after], "=") &&
		!strings.HasPrefix(words[end], "--") {
		end++
	}
	for end < len(words) && !isFlag(words[end]) {
		end++
	}
	return end
}

// isFlag leaves Python's own -m and -u to the program.
func isFlag(word string) bool { return flagWord.MatchString(word) && word != "-m" && word != "-u" }

func typedCommand(words []string) diagnosis.Launch {
	launch := diagnosis.Launch{Typed: map[string]string{}, TypedEnv: map[string]string{}}
	for len(words) > 0 && (words[0] == "env" || assignmentWord.MatchString(words[0])) {
		if name, value, ok := strings.Cut(words[0], "="); ok {
			launch.TypedEnv[name] = safeValue(name, value)
			launch.Command = append(launch.Command, name+"="+shellescape.Quote(launch.TypedEnv[name]))
		}
		words = words[1:]
	}
	if len(words) > 0 && !isFlag(words[0]) {
		server := serverAt(words)
		program := make([]string, groupEnd(words, server))
		for i := range program {
			flag := ""
			if i > 0 && isFlag(words[i-1]) && !strings.Contains(words[i-1], "=") {
				flag = words[i-1]
			}
			program[i] = safeValue(flag, words[i])
		}
		words = words[len(program):]
		launch.Command = append(launch.Command, shellescape.QuoteCommand(program))
		own := program[max(server-1, 0):]
		launch.Engine = engineIn(own)
		if at := slices.Index(own, "serve"); at >= 0 && at+1 < len(own) {
			launch.Typed["model"] = own[at+1]
		}
	}
	for len(words) > 0 {
		end := groupEnd(words, 0)
		launch.Command = append(launch.Command, addFlag(launch.Typed, words[:end]))
		words = words[end:]
	}
	return launch
}

func engineIn(program []string) string {
	for _, word := range program {
		for _, engine := range engineNames {
			if strings.Contains(path.Base(word), engine) {
				return engine
			}
		}
	}
	return ""
}

func flagName(word string) string {
	return clip(strings.ReplaceAll(strings.TrimLeft(word, "-"), "_", "-"), 200)
}

// addFlag records a flag with its values, and gives them quoted for a shell.
func addFlag(flags map[string]string, group []string) string {
	word, first, joined := strings.Cut(group[0], "=")
	name := flagName(word)
	values := slices.Clone(group[1:])
	if joined {
		values = slices.Insert(values, 0, first)
	}
	for i := range values {
		values[i] = safeValue(name, values[i])
	}
	word = shellescape.Quote(clip(word, 200))
	if len(values) == 0 {
		flags[name] = "true"
		return word
	}
	flags[name] = clip(strings.Join(values, " "), longestValue)
	if joined {
		return word + "=" + shellescape.QuoteCommand(values)
	}
	return word + " " + shellescape.QuoteCommand(values)
}
