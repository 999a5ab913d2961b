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
	port  string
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
				s := stated{fields: jobfiles.Fields(launch), typed: part.Kind == artifact.CommandPart, port: launch.Setting("port")}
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
	byRole := map[string][]stated{}
	for _, typed := range []bool{false, true} {
		logged := maps.Clone(byRole)
		for _, launch := range launches {
			if launch.typed == typed && logged[launch.role] == nil {
				byRole[launch.role] = append(byRole[launch.role], launch)
			}
		}
	}
	fields := map[string]string{}
	disputed := map[string]bool{}
	for _, all := range byRole {
		for name, value := range common(all) {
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

// common gives the fields that all of some launches have alike. Sizes count only together, and only from restarts of one server:
// those on other ports may be replicas, and several of a pool may be its workers or its nodes.
func common(all []stated) map[string]string {
	first := all[0]
	fields := maps.Clone(first.fields)
	sized := true
	for _, other := range all[1:] {
		sized = sized && first.role == "" && first.port == other.port
		for _, launch := range []stated{first, other} {
			for name := range launch.fields {
				if first.fields[name] != other.fields[name] {
					delete(fields, name)
					sized = sized && !artifact.IsSize(name)
				}
			}
		}
	}
	maps.DeleteFunc(fields, func(name, _ string) bool { return !sized && artifact.IsSize(name) && name != "disagg" })
	return fields
}
