package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/flow/flow/internal/engine/models"
)

// confirmKey returns a function that asks whether a key may go to a server. An answer in a terminal is remembered,
// while --yes holds for this command only.
func (a *app) confirmKey(ctx context.Context, yes bool) func(models.KeyRoute) bool {
	return func(route models.KeyRoute) bool {
		if yes {
			a.err.Printf("Sending the value of %s to %s, since you passed --yes.", route.Variable, route.Origin)
			return true
		}
		question := fmt.Sprintf("This pipeline sends the value of %s to %s. Allow that, now and from now on?",
			route.Variable, route.Origin)
		if a.confirm(ctx, question, errors.New("refused")) != nil {
			return false
		}
		if path, err := route.Remember(); err != nil {
			a.err.Warnf("your answer could not be saved, so flow will ask again: %v", err)
		} else {
			a.err.Printf("To take that back, remove its line from %s.", path)
		}
		return true
	}
}
