package catalog

import (
	"path"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/store/result"
)

// MatchesKey reports whether a changelog's config key, such as
// dsr1-fp8-mi355x-sglang-mtp or dsr1-*-b200-*, covers a line. Words after the
// framework are free text, of which only mtp and agentic narrow the match.
func (c *Catalog) MatchesKey(key string, line result.Line) bool {
	words := strings.Split(c.ReplaceFrameworkAliases(lower(key)), "-")
	for i, word := range words {
		words[i] = c.PrecisionKey(word)
	}
	if slices.Contains(words, "mtp") && line.Spec == "none" || slices.Contains(words, "agentic") && !line.Agentic() {
		return false
	}
	model, _ := c.LookupModel(line.Model)
	for _, prefix := range append([]string{model.Key}, model.Aliases...) {
		name := strings.Join([]string{prefix, line.Precision, line.Hardware, line.Framework}, "-")
		for end := len(words); end > 0; end-- {
			pattern := strings.Join(words[:end], "-")
			if strings.HasSuffix(pattern, "*") && end < len(words) && !freeText(words[end:]) {
				continue // a wildcard must not swallow the words that follow it
			}
			if matched, _ := path.Match(pattern, name); matched {
				return true
			}
		}
	}
	return false
}

func freeText(words []string) bool { return words[0] == "mtp" || words[0] == "agentic" }
