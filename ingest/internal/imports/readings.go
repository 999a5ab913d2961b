package imports

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/store/result"
)

// instructions are what a request says of its files, checked.
type instructions struct {
	// shared is the part of a reading that all the files have.
	shared   result.Reading
	setFor   map[string]map[string]string
	fromName *regexp.Regexp
}

func instructionsOf(r Request) (in instructions, err error) {
	in.shared = result.Reading{Rules: artifact.ReadingRules, Columns: map[string]string{}, Decimal: r.Decimal}
	if r.Decimal != "" && r.Decimal != "point" && r.Decimal != "comma" {
		return in, &InputError{Input: "decimal", Cause: fmt.Errorf("%.40q is neither point nor comma", r.Decimal)}
	}
	for _, column := range slices.Sorted(maps.Keys(r.Columns)) {
		from, to, err := artifact.MapColumn(column, r.Columns[column])
		if err == nil && to != "" && slices.Contains(slices.Collect(maps.Values(in.shared.Columns)), to) {
			err = fmt.Errorf("two columns cannot both be %s", to)
		}
		if err != nil {
			return in, &InputError{Input: "map", Field: column, Cause: err}
		}
		in.shared.Columns[from] = to
	}
	if in.shared.Set, err = checkedFields(r.Set, InputError{Input: "set"}); err != nil {
		return in, err
	}
	in.setFor = map[string]map[string]string{}
	for _, path := range slices.Sorted(maps.Keys(r.SetFor)) {
		if in.setFor[path], err = checkedFields(r.SetFor[path], InputError{Input: "set", File: path}); err != nil {
			return in, err
		}
	}
	in.fromName, err = NamePattern(r.FromName)
	return in, err
}

func checkedFields(fields map[string]string, where InputError) (map[string]string, error) {
	checked := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field := strings.ToLower(strings.TrimSpace(name))
		if checked[field], where.Cause = artifact.CheckField(field, fields[name]); where.Cause != nil {
			where.Field = name
			return nil, &where
		}
	}
	return checked, nil
}

// NamePattern compiles a pattern whose groups are named after fields. It gives nil for "".
func NamePattern(pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, nil
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return nil, &InputError{Input: "from-name", Cause: err}
	}
	groups := slices.DeleteFunc(slices.Clone(compiled.SubexpNames()), func(name string) bool { return name == "" })
	if len(groups) == 0 {
		return nil, &InputError{Input: "from-name", Cause: errors.New(`it has no group named after a field, as tp(?P<tp>\d+) has`)}
	}
	for _, name := range groups {
		if err := artifact.CheckFieldName(name); err != nil {
			return nil, &InputError{Input: "from-name", Cause: err}
		}
	}
	return compiled, nil
}

// named gives the fields in a path. Of several matches the last counts, as it is nearest the file.
func (in instructions) named(path string) (map[string]string, error) {
	if in.fromName == nil {
		return nil, nil
	}
	fields := map[string]string{}
	for _, match := range in.fromName.FindAllStringSubmatch(path, -1) {
		for i, name := range in.fromName.SubexpNames() {
			if name != "" && match[i] != "" {
				fields[name] = match[i]
			}
		}
	}
	return checkedFields(fields, InputError{Input: "from-name", File: path})
}

// instruct gives the shared reading to each file that may hold rows.
func (in instructions) instruct(files []artifact.File, summariesAreEvidence bool) {
	reading := in.shared.Encode()
	for i, f := range files {
		files[i].Reading = ""
		if artifact.MayHoldRows(f.Name) && (!summariesAreEvidence || !artifact.IsEvidencePath(f.Name)) {
			files[i].Reading = reading
		}
	}
}

func pathIn(f artifact.File, inner string) string { return strings.TrimSuffix(f.Name+"/"+inner, "/") }

// complete adds to each file's reading what was typed for it, what its path says, and what the logs beside it state.
// It gives the first two as words, which are part of what names a local run.
func (in instructions) complete(split *artifact.Split, dataOf func(artifact.File) *io.SectionReader) (said []string, err error) {
	files := split.Local
	inner := make([][]string, len(files))
	folders := map[string]bool{}
	for i, f := range files {
		if f.Reading != "" {
			inner[i] = split.ResultPaths(f)
		}
		for _, path := range inner[i] {
			folders[artifact.JobFolder(pathIn(f, path))] = true
		}
	}
	logged := loggedFields(files, dataOf, folders)
	var unmatched []string
	matched := false
	for i, f := range files {
		reading := in.shared
		reading.Given = map[string]result.Given{}
		for _, path := range inner[i] {
			full := pathIn(f, path)
			given := result.Given{Typed: in.setFor[full], Logged: logged[artifact.JobFolder(full)]}
			if given.Named, err = in.named(full); err != nil {
				return nil, err
			}
			if matched = matched || len(given.Named) > 0; !matched {
				unmatched = append(unmatched, full)
			}
			if len(given.Typed)+len(given.Named) > 0 {
				said = append(said, fmt.Sprint(f.SHA256, path, given.Typed, given.Named))
			}
			if len(given.Typed)+len(given.Named)+len(given.Logged) > 0 {
				reading.Given[path] = given
			}
		}
		if f.Reading != "" {
			files[i].Reading = reading.Encode()
		}
	}
	if in.fromName != nil && !matched && unmatched != nil {
		return nil, &InputError{Input: "from-name", Cause: fmt.Errorf("it matches no file's path, such as %s", unmatched[0])}
	}
	if len(in.shared.Columns) > 0 || in.shared.Decimal != "" {
		said = append(said, fmt.Sprint(in.shared.Columns, in.shared.Decimal))
	}
	slices.Sort(said)
	return said, nil
}
