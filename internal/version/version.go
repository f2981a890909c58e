// Package version says which flow this is. It is noted in runs and locks, and is in no key.
package version

import "runtime/debug"

// Number is the release.
const Number = "0.1.0"

// commit is set by the Makefile, for builds that do not note their own.
var commit string

// Commit is the revision that the binary was built from, or empty if that is unknown.
func Commit() string {
	if commit != "" {
		return commit
	}
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	var revision, dirty string
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			revision = setting.Value[:min(12, len(setting.Value))]
		case setting.Key == "vcs.modified" && setting.Value == "true":
			dirty = "-dirty"
		}
	}
	return revision + dirty
}
