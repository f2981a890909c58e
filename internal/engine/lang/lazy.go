package lang

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/internal/expr"
)

// A lazyValue is computed once, when it is first referred to. This lets blocks appear in any order, and ensures
// that each node is created after its inputs.
type lazyValue struct {
	address string
	compute func() (any, error)
	// definition is set for an output's value, which a check's condition may refer to.
	definition definition

	started, done bool
	valueOrError
	// disabled names the disabled block that made the value null.
	disabled string
}

// get computes a lazyValue if necessary and returns it. The error is errReported, a *needsResults, or a cycle
// error to which the caller adds a source position.
func (l *loader) get(c *lazyValue) (any, error) {
	switch {
	case !c.started && len(l.stack) >= maxChain:
		return nil, fatal{fmt.Errorf("a chain of references is over the limit of %d; put the blocks in the order of use",
			maxChain)}
	case !c.started:
		c.started, l.disabled = true, ""
		l.stack = append(l.stack, c)
		c.value, c.err = c.compute()
		l.stack = l.stack[:len(l.stack)-1]
		if wait, ok := errors.AsType[*needsResults](c.err); ok {
			c.err = wait
		} else {
			c.err = l.reported(c.address, c.err)
		}
		c.done = true
		if c.value == nil {
			c.disabled = l.disabled
		}
	case !c.done:
		return nil, l.cycle(c)
	case l.afterRun != nil && isNeedsResults(c.err):
		return l.afterRun.recompute(c)
	}
	l.disabled = c.disabled
	return c.value, c.err
}

// refer is get for a reference in an expression. A disabled block gives expr.Absent instead of null, so that the
// expression can still select one of its attributes.
func (l *loader) refer(c *lazyValue) (any, error) {
	value, err := l.get(c)
	if value == nil && err == nil && c.disabled != "" {
		return expr.Absent{}, nil
	}
	return value, err
}

// cycle returns the error for a value that is needed while it is still being computed.
func (l *loader) cycle(again *lazyValue) error {
	var path []string
	for _, c := range l.stack[slices.Index(l.stack, again):] {
		path = append(path, c.address)
	}
	path = append(slices.Compact(path), again.address)
	return fatal{fmt.Errorf("a cycle: %s; each of these needs the next, so none can come first", strings.Join(path, " → "))}
}
