package imports

import (
	"io"
	"maps"

	"github.com/curvehouse/curvehouse/ingest/artifact"
	"github.com/curvehouse/curvehouse/ingest/internal/jobfiles"
)

// stated is the fields that one launch states.
type stated struct {
	fields map[string]string
	// role is the launch's pool, or "". typed is set for a command, and not for a log.
	role  string
	typed bool
}

// loggedFields gives, for each of some folders, the fields on which all the launches in it agree.
func loggedFields(
	files []artifact.File, dataOf func(artifact.File) *io.SectionReader, folders map[string]bool,
) map[string]map[string]string {
	launches := map[string][]stated{}
	wanted := func(folder string) bool { return folders[folder] }
	for _, f := range files {
		artifact.WalkLaunches(f.Artifact, dataOf(f), wanted, func(folder string, part artifact.Part) {
			for _, launch := range jobfiles.Launches(part) {
				s := stated{fields: jobfiles.Fields(launch), typed: part.Kind == artifact.CommandPart}
				for _, role := range []string{"prefill", "decode"} {
					if s.fields[role+"_tp"] != "" {
						s.role = role
					}
				}
				launches[folder] = append(launches[folder], s)
			}
		})
	}
	fields := map[string]map[string]string{}
	for folder, all := range launches {
		fields[folder] = agreed(all)
	}
	return fields
}

// agreed believes a log before a command, which may leave things to variables and defaults.
func agreed(launches []stated) map[string]string {
	byRole := map[string][]map[string]string{}
	for _, typed := range []bool{false, true} {
		logged := maps.Clone(byRole)
		for _, launch := range launches {
			if launch.typed == typed && logged[launch.role] == nil {
				byRole[launch.role] = append(byRole[launch.role], launch.fields)
			}
		}
	}
	fields := map[string]string{}
	disputed := map[string]bool{}
	for role, all := range byRole {
		for name, value := range common(all, role != "") {
			disputed[name] = disputed[name] || fields[name] != "" && fields[name] != value
			fields[name] = value
		}
	}
	hasPools := fields["disagg"] != ""
	maps.DeleteFunc(fields, func(name, _ string) bool {
		return disputed[name] || hasPools && byRole[""] != nil && artifact.IsSize(name) && name != "disagg"
	})
	return fields
}

// common gives the fields that all of some launches have alike. Sizes count only together. Those of a
// pool count only from one launch, since several may be its workers, its nodes or its restarts.
func common(all []map[string]string, isPool bool) map[string]string {
	fields := maps.Clone(all[0])
	sized := !isPool || len(all) == 1
	for _, other := range all[1:] {
		for _, launch := range []map[string]string{all[0], other} {
			for name := range launch {
				if all[0][name] != other[name] {
					delete(fields, name)
					sized = sized && !artifact.IsSize(name)
				}
			}
		}
	}
	maps.DeleteFunc(fields, func(name, _ string) bool { return !sized && artifact.IsSize(name) && name != "disagg" })
	return fields
}
