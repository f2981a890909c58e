package calls

import (
	"errors"

	"github.com/flow/flow/engine/stage"
)

func openLocal(*stage.ModelConfig, bool) (localModel, error) {
	return nil, errors.New(`this build has no provider "local"`)
}
