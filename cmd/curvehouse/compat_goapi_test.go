//go:build compat

package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/gcexportdata"
)

const (
	module        = "github.com/curvehouse/curvehouse"
	releasedGoAPI = releasedFolder + "/go-api.zip"
)

// typeChange matches apidiff's report that a name has another type.
var typeChange = regexp.MustCompile(`^- \./([\w/]+)\.\S+: changed from (.+) to (.+)$`)

// apidiff does not look behind an alias. It takes a type that has moved and left
// one for a different type, and misses what such a type has lost. This test
// excuses the first and checks the second.
func TestReleasedGoAPI(t *testing.T) {
	if *releaseSource != "" {
		recordGoAPI(t, *releaseSource)
	}
	currentFile := exportGoAPI(t, "../..")
	released := readGoAPI(t, releasedGoAPI)
	current := readGoAPI(t, currentFile)

	// apidiff exits with 0 whatever it finds.
	for line := range strings.Lines(command(t, ".", "go", "tool", "apidiff", "-m", "-incompatible", releasedGoAPI, currentFile)) {
		line = strings.TrimSpace(line)
		if m := typeChange.FindStringSubmatch(line); m != nil {
			ownPackage := module + "/" + m[1] + "."
			before := strings.ReplaceAll(released.underPublicNames(m[2]), ownPackage, "")
			after := strings.ReplaceAll(current.underPublicNames(m[3]), ownPackage, "")
			if before == after {
				continue
			}
		}
		t.Error(line)
	}

	want, got := released.members(), current.members()
	for _, name := range slices.Sorted(maps.Keys(want)) {
		if now, ok := got[name]; !ok {
			t.Errorf("%s is gone", name)
		} else if now != want[name] {
			t.Errorf("%s was %s, and is %s", name, want[name], now)
		}
	}
}

// command gives the stdout of a program that must succeed.
func command(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", program, args, err, stdout, &stderr)
	}
	return string(stdout)
}

// exportGoAPI has this checkout's apidiff write the API of the module in source to a file.
func exportGoAPI(t *testing.T, source string) string {
	t.Helper()
	apidiff := strings.TrimSpace(command(t, ".", "go", "tool", "-n", "apidiff"))
	file := filepath.Join(t.TempDir(), "go-api.zip")
	command(t, source, apidiff, "-m", "-w", file, module)
	return file
}

// recordGoAPI keeps the public packages without their source positions, which name this machine's folders.
func recordGoAPI(t *testing.T, source string) {
	var file bytes.Buffer
	files := zip.NewWriter(&file)
	entry, err := files.Create("module")
	must(t, err)
	fmt.Fprint(entry, module)
	for _, pkg := range readGoAPI(t, exportGoAPI(t, source)).packages {
		entry, err := files.Create(pkg.Path() + ".x")
		must(t, err)
		must(t, gcexportdata.Write(entry, token.NewFileSet(), pkg))
	}
	must(t, files.Close())
	must(t, os.WriteFile(releasedGoAPI, file.Bytes(), 0o644))
}

// goAPI is the public packages of one version.
type goAPI struct {
	packages []*types.Package
	// aliases leads from a type's full name to that of the public alias that stands for it.
	aliases map[string]string
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

func readGoAPI(t *testing.T, file string) goAPI {
	t.Helper()
	files, err := zip.OpenReader(file)
	must(t, err)
	defer files.Close()
	api := goAPI{aliases: map[string]string{}}
	for _, entry := range files.File {
		path, isPackage := strings.CutSuffix(entry.Name, ".x")
		if !isPackage || isInternal(path) {
			continue
		}
		data, err := fs.ReadFile(files, entry.Name)
		must(t, err)
		pkg, err := gcexportdata.Read(bytes.NewReader(data), token.NewFileSet(), map[string]*types.Package{}, path)
		must(t, err)
		api.packages = append(api.packages, pkg)
		for _, object := range exported(pkg) {
			name, isType := object.(*types.TypeName)
			if target, isNamed := types.Unalias(object.Type()).(*types.Named); isType && isNamed && name.IsAlias() {
				api.aliases[target.String()] = path + "." + name.Name()
			}
		}
	}
	if len(api.packages) == 0 {
		t.Fatalf("%s holds no package", file)
	}
	return api
}

func exported(pkg *types.Package) []types.Object {
	var objects []types.Object
	for _, name := range pkg.Scope().Names() {
		if token.IsExported(name) {
			objects = append(objects, pkg.Scope().Lookup(name))
		}
	}
	return objects
}

var fullName = regexp.MustCompile(regexp.QuoteMeta(module) + `[\w/]*\.\w+`)

func (api goAPI) underPublicNames(text string) string {
	return fullName.ReplaceAllStringFunc(text, func(name string) string {
		if alias, ok := api.aliases[name]; ok {
			return alias
		}
		return name
	})
}

// spell writes a type without what a caller cannot depend on: the names of parameters and of internal types.
func (api goAPI) spell(t types.Type) string {
	if signature, ok := t.(*types.Signature); ok {
		list := func(tuple *types.Tuple) string {
			var parts []string
			for v := range tuple.Variables() {
				parts = append(parts, api.spell(v.Type()))
			}
			return strings.Join(parts, ", ")
		}
		return fmt.Sprintf("func(%s) (%s), variadic: %t", list(signature.Params()), list(signature.Results()), signature.Variadic())
	}
	return fullName.ReplaceAllStringFunc(api.underPublicNames(t.String()), func(name string) string {
		if isInternal(name) {
			return "an internal type"
		}
		return name
	})
}

// members gives the value of each constant, and the type of each field and method.
func (api goAPI) members() map[string]string {
	members := map[string]string{}
	for _, pkg := range api.packages {
		for _, object := range exported(pkg) {
			name := strings.TrimPrefix(pkg.Path(), module+"/") + "." + object.Name()
			switch object := object.(type) {
			case *types.Const:
				members[name] = object.Val().ExactString()
			case *types.TypeName:
				api.addMembers(members, name, types.Unalias(object.Type()))
			}
		}
	}
	return members
}

func (api goAPI) addMembers(members map[string]string, name string, t types.Type) {
	receiver := t
	if !types.IsInterface(t) {
		receiver = types.NewPointer(t)
	}
	for method := range types.NewMethodSet(receiver).Methods() {
		if method.Obj().Exported() {
			members[name+"."+method.Obj().Name()] = api.spell(method.Type())
		}
	}
	switch underlying := t.Underlying().(type) {
	case *types.Struct:
		api.addFields(members, name, underlying)
	case *types.Interface:
		members[name] = fmt.Sprintf("an interface of %d methods", underlying.NumMethods())
	default:
		members[name] = api.spell(underlying)
	}
}

// addFields goes on into a field whose type has no public name to be checked under.
func (api goAPI) addFields(members map[string]string, name string, fields *types.Struct) {
	for field := range fields.Fields() {
		if field.Embedded() {
			api.addMembers(members, name, elementOf(field.Type()))
		}
	}
	for field := range fields.Fields() {
		if !field.Exported() {
			continue
		}
		path := name + "." + field.Name()
		if element := elementOf(field.Type()); isInternal(api.underPublicNames(element.String())) {
			api.addMembers(members, path, element)
		}
		members[path] = api.spell(field.Type())
	}
}

// elementOf looks through pointers, slices and maps.
func elementOf(t types.Type) types.Type {
	for {
		container, ok := types.Unalias(t).(interface{ Elem() types.Type })
		if !ok {
			return types.Unalias(t)
		}
		t = container.Elem()
	}
}
