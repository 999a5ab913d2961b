package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	repositoryRoot = "../.."
	// manualSite is the demo's address, as the manual spells it.
	manualSite = "http://" + defaultAddress
)

var (
	consoleBlock = regexp.MustCompile("(?ms)^```console\n(.*?)^```")
	codeBlock    = regexp.MustCompile("(?ms)^```.*?^```")
	prompt       = regexp.MustCompile(`(?m)^\$ `)
	shellWord    = regexp.MustCompile(`"([^"]*)"|'([^']*)'|([^\s\\]+)`)
	markdownLink = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
	demoLink     = regexp.MustCompile(`[(<]` + regexp.QuoteMeta(manualSite) + `([^)>]+)`)
)

// manualPages puts the walkthrough last, because it publishes a run that changes the others' baselines.
func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob(filepath.Join(repositoryRoot, "docs", "*.md"))
	must(t, err)
	walk := filepath.Join(repositoryRoot, "docs", "walkthrough.md")
	pages = slices.DeleteFunc(pages, func(page string) bool { return page == walk })
	return append(pages, filepath.Join(repositoryRoot, "README.md"), walk)
}

func TestManualLinksResolve(t *testing.T) {
	t.Parallel()
	prose := func(page string) string { return codeBlock.ReplaceAllString(readFile(t, page), "") }
	for _, page := range manualPages(t) {
		for _, link := range markdownLink.FindAllStringSubmatch(prose(page), -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, link[1], err)
			} else if anchor != "" && !slices.Contains(anchors(prose(target)), anchor) {
				t.Errorf("%s links to %s, which has no such heading", page, link[1])
			}
		}
	}
}

// anchors names a page's headings as GitHub does.
func anchors(page string) (names []string) {
	for _, title := range heading.FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
	}
	return names
}

// Every command of a console block is run against the demo, and every link to the demo is opened.
func TestManualShowsWhatTheDemoPrints(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out slow tests")
	}
	t.Parallel()
	w := newWorld(t).with("CURVEHOUSE_ADMIN_TOKEN=")
	s, announced, _ := w.serve("--demo")
	eventually(t, "the demo has said how to sign in", func() bool { return strings.Contains(announced.String(), "/login?token=") })
	folder := regexp.MustCompile(`--data (.+)\n`).FindStringSubmatch(announced.String())[1]
	shell := demoShell{world: w.with("CURVEHOUSE_DATA=" + folder), site: s, announced: announced.String()}

	firstLink := demoLink.FindStringSubmatch(readFile(t, filepath.Join(repositoryRoot, "README.md")))[1]
	contains(t, shell.announced, s.url+firstLink+"\n")

	for _, page := range manualPages(t) {
		text := readFile(t, page)
		for _, block := range consoleBlock.FindAllStringSubmatch(text, -1) {
			for _, example := range prompt.Split(strings.ReplaceAll(block[1], "\\\n", ""), -1)[1:] {
				command, shown, _ := strings.Cut(example, "\n")
				if printed := shell.print(command); !withCuts(shown).MatchString(printed) {
					t.Errorf("%s shows\n$ %s\n%s\nbut it prints\n%.3000s", page, command, shown, printed)
				}
			}
		}
		for _, link := range demoLink.FindAllStringSubmatch(text, -1) {
			s.get(link[1])
		}
	}
}

// withCuts matches the output shown. A "…" stands for part of a line or, on a line of its own, for any lines.
func withCuts(shown string) *regexp.Regexp {
	var pattern strings.Builder
	for line := range strings.Lines(shown) {
		if line == "…\n" {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*"))
		}
	}
	return regexp.MustCompile("^" + pattern.String() + "$")
}

// demoShell is a reader's terminal, in a clone, beside a running demo.
type demoShell struct {
	world     *world
	site      site
	announced string
}

func (d demoShell) print(command string) string {
	t := d.world.t
	var words []string
	for _, match := range shellWord.FindAllStringSubmatch(command, -1) {
		word := match[1] + match[2] + match[3]
		if strings.HasPrefix(word, "docs/") {
			word = filepath.Join(repositoryRoot, word)
		}
		words = append(words, word)
	}
	var terminal output
	printed := ""
	switch {
	case command == "curvehouse serve --demo":
		printed = d.announced
	case words[0] == "curvehouse":
		run(t.Context(), words[1:], d.world.getenv, &terminal, &terminal)
		printed = terminal.String()
	case words[0] == "curl" && len(words) == 2 && strings.HasPrefix(words[1], manualSite+"/"):
		_, printed = d.site.try(strings.TrimPrefix(words[1], manualSite))
	case words[0] == "cat" && len(words) == 2:
		printed = readFile(t, words[1])
	default:
		t.Errorf("cannot run %q: a console block takes curvehouse, curl URL and cat FILE", command)
	}
	return strings.NewReplacer(d.site.url, manualSite, "\r\n", "\n").Replace(strings.TrimSuffix(printed, "\n") + "\n")
}
