// Package stages lists the built-in stage kinds. Each family has a folder, and none imports another.
package stages

import (
	"github.com/flow/flow/engine/stage"
)

// Builtin returns the kinds that ship with flow.
func Builtin() []stage.Kind {
	return []stage.Kind{
		// One line for each kind.
	}
}
