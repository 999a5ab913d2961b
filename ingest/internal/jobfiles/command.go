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
	"github.com/kballard/go-shellquote"

	"github.com/curvehouse/curvehouse/store/diagnosis"
)

const (
	maxCommandBytes = 256 << 10
	maxCommands     = 64
)

var (
	flagWord       = regexp.MustCompile(`^--?[A-Za-z]`)
	assignmentWord = regexp.MustCompile(`^[A-Za-z_]\w*=`)
	shellOperator  = regexp.MustCompile(`^(?:[0-9&]?>|\|\|?$|&&?$|;$)`)
	commentLine    = regexp.MustCompile(`(?m)^\s*#.*\n`)
	engineNames    = []string{"vllm", "sglang", "trtllm", "atom"}
)

// readCommand reads a file such as vllm_command.txt. That of a helper, such as lmcache, is a role of its own.
func (r *Reader) readCommand(name string, text io.Reader) (bool, error) {
	data, err := io.ReadAll(io.LimitReader(text, maxCommandBytes+1))
	switch {
	case err != nil:
		return false, err
	case len(data) > maxCommandBytes:
		return false, fmt.Errorf("it is past the limit of %d KiB", maxCommandBytes>>10)
	case len(r.commands) == maxCommands:
		return false, fmt.Errorf("the job is past the limit of %d commands", maxCommands)
	}
	line := commentLine.ReplaceAllString(strings.ReplaceAll(string(data), "\r\n", "\n"), "")
	words, err := shellquote.Split(strings.TrimSpace(line))
	if err != nil {
		return false, errors.New("it is cut short, or a quote is never closed")
	}
	if at := slices.IndexFunc(words, shellOperator.MatchString); at >= 0 {
		words = words[:at]
	}
	launch := typedCommand(words)
	if len(launch.Typed) == 0 {
		return false, errors.New("it holds no command with flags")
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

func typedCommand(words []string) diagnosis.Launch {
	launch := diagnosis.Launch{Typed: map[string]string{}, TypedEnv: map[string]string{}}
	for len(words) > 0 && (words[0] == "env" || assignmentWord.MatchString(words[0])) {
		if name, value, ok := strings.Cut(words[0], "="); ok {
			launch.TypedEnv[name] = safeValue(name, value)
			launch.Command = append(launch.Command, name+"="+shellescape.Quote(launch.TypedEnv[name]))
		}
		words = words[1:]
	}
	// Python's own -m and -u belong to the program.
	isFlag := func(word string) bool { return flagWord.MatchString(word) && word != "-m" && word != "-u" }
	take := func() []string {
		end := 1
		for end < len(words) && !isFlag(words[end]) {
			end++
		}
		group := words[:end]
		words = words[end:]
		return group
	}
	if len(words) > 0 && !isFlag(words[0]) {
		program := take()
		for i := range program {
			program[i] = safeValue("", program[i])
		}
		launch.Command = append(launch.Command, shellescape.QuoteCommand(program))
		launch.Engine = engineIn(program)
		if at := slices.Index(program, "serve"); at >= 0 && at+1 < len(program) {
			launch.Typed["model"] = program[at+1]
		}
	}
	for len(words) > 0 {
		launch.Command = append(launch.Command, addFlag(launch.Typed, take()))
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
