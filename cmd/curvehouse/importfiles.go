package main

import (
	"fmt"
	"io"
	"io/fs"
	"mime/multipart"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/server"
)

// localFile is a file to import, under the name that the decoder sees.
type localFile struct{ path, name string }

func writeFiles(form *multipart.Writer, files []localFile) error {
	for _, file := range files {
		if err := file.addTo(form); err != nil {
			return err
		}
	}
	return form.Close()
}

func (f localFile) addTo(form *multipart.Writer) error {
	file, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer file.Close()
	part, err := form.CreateFormFile("files", f.name)
	if err == nil {
		_, err = io.Copy(part, file)
	}
	return err
}

func isWanted(name string) bool { return artifact.WantedPath(name) || artifact.IsEvidencePath(name) }

// findFiles lists the named files, and those in the named folders that may hold results or evidence.
func findFiles(paths []string, fromName *regexp.Regexp, passOver func(name string)) ([]localFile, error) {
	var files []localFile
	var resultBytes, evidenceBytes int64
	add := func(file localFile, size int64) {
		files = append(files, file)
		if artifact.IsEvidencePath(file.name) {
			evidenceBytes += size
		} else {
			resultBytes += size
		}
	}
	for _, given := range paths {
		root, err := filepath.Abs(given)
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(given)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			// A file's folder may be its artifact, whose name can hold the lengths.
			name := filepath.Base(root)
			folder := filepath.Base(filepath.Dir(root))
			if artifact.Classify(folder) != artifact.Other && isWanted(folder+"/"+name) {
				name = folder + "/" + name
			}
			add(localFile{path: root, name: name}, info.Size())
			continue
		}
		err = fs.WalkDir(os.DirFS(root), ".", func(inner string, entry fs.DirEntry, err error) error {
			name := strings.TrimLeft(filepath.Base(root), "./") + "/" + inner
			if err != nil || entry.IsDir() {
				return err
			}
			if !isWanted(name) {
				if artifact.IsHiddenByFolder(name) {
					passOver(name)
				}
				return nil
			}
			info, err := os.Stat(filepath.Join(root, inner))
			if err == nil && info.Mode().IsRegular() {
				add(localFile{path: filepath.Join(root, inner), name: name}, info.Size())
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", given, err)
		}
	}
	if resultBytes > server.MaxUploadBytes {
		return nil, fmt.Errorf("the files hold %d MiB, past the limit of %d MiB for one import; "+
			"traces and logs do not count once they are out of their zip", resultBytes>>20, server.MaxUploadBytes>>20)
	}
	if evidenceBytes > artifact.MaxEvidenceBytes {
		return nil, fmt.Errorf("the traces and logs hold %d GiB, past the limit of %d GiB for one import; import it in parts",
			evidenceBytes>>30, artifact.MaxEvidenceBytes>>30)
	}
	// Folders tell apart files of one name, tie each to its log, and may hold what the pattern looks for.
	for hasTwins(files) || mixesJobs(files) || matchesNone(files, fromName) {
		if !addFolder(files) {
			break
		}
	}
	return files, nil
}

func hasTwins(files []localFile) bool {
	paths := map[string]string{}
	return slices.ContainsFunc(files, func(f localFile) bool {
		other, seen := paths[f.name]
		paths[f.name] = f.path
		return seen && other != f.path
	})
}

// mixesJobs reports whether a log would seem to lie beside results from several folders.
func mixesJobs(files []localFile) bool {
	folders := map[string]bool{}
	hasLog := false
	for _, f := range files {
		switch {
		case strings.Contains(f.name, "/"):
		case artifact.MayHoldRows(f.name):
			folders[filepath.Dir(f.path)] = true
		default:
			hasLog = true
		}
	}
	return hasLog && len(folders) > 1
}

func matchesNone(files []localFile, pattern *regexp.Regexp) bool {
	return !slices.ContainsFunc(files, func(f localFile) bool { return pattern.MatchString(f.name) })
}

// addFolder puts one more of its folders before each file's name, where the file would still be read. It reports whether any took one.
func addFolder(files []localFile) (added bool) {
	for i, f := range files {
		above := filepath.Base(strings.TrimSuffix(filepath.ToSlash(f.path), f.name))
		if name := above + "/" + f.name; strings.HasSuffix(filepath.ToSlash(f.path), "/"+name) && isWanted(name) {
			files[i].name, added = name, true
		}
	}
	return added
}
