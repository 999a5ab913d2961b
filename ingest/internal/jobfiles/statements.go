package jobfiles

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

const maxCommandLines = 1000

var (
	separator   = regexp.MustCompile(`^(?:&&?|\|\||;)$`)
	redirection = regexp.MustCompile(`^(?:[0-9&]?>|\|$)`)
)

// statementsIn gives the words of each statement of a short script, less its redirections. None is empty.
func statementsIn(script string) (statements [][]string, err error) {
	script = strings.ReplaceAll(script, "\r\n", "\n")
	if strings.Count(script, "\n") > maxCommandLines {
		return nil, fmt.Errorf("it is past the limit of %d lines", maxCommandLines)
	}
	var pending string
	for line := range strings.Lines(script) {
		if pending == "" && strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		pending += line
		words, err := shellquote.Split(pending)
		if err != nil || strings.HasSuffix(line, "\\\n") {
			continue
		}
		pending = ""
		// People also write a flag a line, with no backslashes.
		if last := len(statements) - 1; last >= 0 && len(words) > 0 && isFlag(words[0]) {
			words, statements = slices.Concat(statements[last], words), statements[:last]
		}
		statements = append(statements, splitStatements(words)...)
	}
	if pending != "" {
		return nil, errors.New("it is cut short, or a quote is never closed")
	}
	return statements, nil
}

func splitStatements(words []string) (statements [][]string) {
	for len(words) > 0 {
		end := slices.IndexFunc(words, separator.MatchString)
		if end < 0 {
			end = len(words)
		}
		statement := words[:end]
		if at := slices.IndexFunc(statement, redirection.MatchString); at >= 0 {
			statement = statement[:at]
		}
		if len(statement) > 0 {
			statements = append(statements, statement)
		}
		words = words[min(end+1, len(words)):]
	}
	return statements
}
