//go:build compat

package main

import (
	"encoding/json"
	"flag"
	"go/scanner"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var releaseSource = flag.String("release", "", "record testdata/released from the release whose source is in this folder")

const (
	releasedFolder  = "../../testdata/released"
	releasedSurface = releasedFolder + "/surface.json"

	routesSubject         = "routes"
	pageParametersSubject = "parameters of pages"
)

// surface is what a program offers to other programs. It leads from a subject,
// such as a command or a request, to the name of each flag, field or column, and
// from that to its type. Where several types were seen, they are joined by "|".
type surface map[string]map[string]string

func (s surface) add(subject, name, kind string) {
	if s[subject] == nil {
		s[subject] = map[string]string{}
	}
	kinds := append(splitKinds(s[subject][name]), kind)
	slices.Sort(kinds)
	s[subject][name] = strings.Join(slices.Compact(kinds), "|")
}

func splitKinds(kinds string) []string {
	return strings.FieldsFunc(kinds, func(r rune) bool { return r == '|' })
}

func readReleasedSurface(t *testing.T) surface {
	t.Helper()
	released := decode[surface](t, readFile(t, releasedSurface))
	for _, subject := range []string{"curvehouse serve", routesSubject, pageParametersSubject} {
		if len(released[subject]) == 0 {
			t.Fatalf("%s says nothing of %q", releasedSurface, subject)
		}
	}
	return released
}

func TestReleasedSurface(t *testing.T) {
	if *releaseSource != "" {
		recordSurface(t, *releaseSource)
	}
	released := readReleasedSurface(t)
	routes := slices.Sorted(maps.Keys(released[routesSubject]))
	pageParameters := slices.Sorted(maps.Keys(released[pageParametersSubject]))
	current := survey(newWorld(t), routes, pageParameters)
	for _, subject := range slices.Sorted(maps.Keys(released)) {
		if current[subject] == nil {
			t.Errorf("%s is gone", subject)
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(released[subject])) {
			was := released[subject][name]
			if now, ok := current[subject][name]; !ok {
				t.Errorf("%s: %s is gone", subject, name)
			} else if !readableAs(was, now) {
				t.Errorf("%s: %s was %s, and is %s", subject, name, was, now)
			}
		}
	}
}

// readableAs allows a null to be filled in, and no other change of type.
func readableAs(was, now string) bool {
	filledIn := slices.DeleteFunc(splitKinds(was), func(kind string) bool { return kind == "null" })
	return now == was || was == "null" || now == strings.Join(filledIn, "|")
}

func TestReleasedFlagsComeFromTheEnvironment(t *testing.T) {
	for subject, flags := range readReleasedSurface(t) {
		name, isCommand := strings.CutPrefix(subject, "curvehouse ")
		if !isCommand {
			continue
		}
		for option := range flags {
			option, isFlag := strings.CutPrefix(option, "--")
			if !isFlag || option == "help" {
				continue
			}
			variable := "CURVEHOUSE_" + strings.ToUpper(strings.ReplaceAll(option, "-", "_"))
			value := "1"
			if option == "sync" {
				value = "1m"
			}
			a := &app{getenv: func(name string) string { return map[string]string{variable: value}[name] }}
			root := a.rootCommand()
			cmd, _, err := root.Find([]string{name})
			must(t, err)
			must(t, cmd.ParseFlags(nil))
			_ = root.PersistentPreRunE(cmd, nil) // it may refuse the value, once it has taken it
			if !cmd.Flags().Changed(option) {
				t.Errorf("%s: %s does not set --%s", subject, variable, option)
			}
		}
	}
}

// recordSurface builds a release and surveys it. Its source says which routes and parameters to ask about.
func recordSurface(t *testing.T, source string) {
	w := newWorld(t)
	w.binary = filepath.Join(t.TempDir(), "curvehouse")
	command(t, source, "go", "build", "-o", w.binary, "./cmd/curvehouse")
	text, err := json.MarshalIndent(survey(w, routesIn(t, source), namesIn(t, filepath.Join(source, "server"))), "", "\t")
	must(t, err)
	must(t, os.WriteFile(releasedSurface, append(text, '\n'), 0o644))
}

// routeLister is laid over a release's server package, whose router is private.
const routeLister = `package server

import (
	"fmt"
	"testing"
)

func TestListRoutes(t *testing.T) {
	for _, route := range New(Options{}).echo.Routes() {
		fmt.Println("route:", route.Method, route.Path)
	}
}
`

func routesIn(t *testing.T, source string) []string {
	target, err := filepath.Abs(filepath.Join(source, "server", "listroutes_test.go"))
	must(t, err)
	overlay, err := json.Marshal(struct{ Replace map[string]string }{
		Replace: map[string]string{target: tempFile(t, "listroutes_test.go", []byte(routeLister))},
	})
	must(t, err)
	overlayFile := tempFile(t, "overlay.json", overlay)
	printed := command(t, source, "go", "test", "-overlay", overlayFile, "-v", "-run", "^TestListRoutes$", "./server")
	var routes []string
	for line := range strings.Lines(printed) {
		if route, ok := strings.CutPrefix(strings.TrimSpace(line), "route: "); ok {
			routes = append(routes, route)
		}
	}
	return routes
}

var quotedName = regexp.MustCompile(`^"[a-z][a-zA-Z_]*"$`)

// namesIn lists the strings in a folder's Go code that could name a parameter.
func namesIn(t *testing.T, dir string) []string {
	names := map[string]bool{}
	must(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		code := []byte(readFile(t, path))
		var tokens scanner.Scanner
		tokens.Init(token.NewFileSet().AddFile(path, -1, len(code)), code, nil, 0)
		for {
			_, kind, text := tokens.Scan()
			if kind == token.EOF {
				return nil
			}
			if kind == token.STRING && quotedName.MatchString(text) {
				names[strings.Trim(text, `"`)] = true
			}
		}
	}))
	return slices.Sorted(maps.Keys(names))
}
