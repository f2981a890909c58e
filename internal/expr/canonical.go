package expr

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// A Printed is an expression's canonical source, which layout, comments and redundant parentheses do not affect.
type Printed struct{ part }

// Term returns source that needs no parentheses, such as a name or a list.
func Term(source string) Printed { return Printed{term(source)} }

// Literal returns the source of a value, which must be plain data.
func Literal(value any) (Printed, error) {
	source, err := Source(value)
	p := part{source: source, precedence: termLevel, value: value}
	if _, isNumber := value.(float64); isNumber {
		p.precedence = unaryLevel
	}
	return Printed{p}, err
}

func (p Printed) String() string { return p.source }

// Select appends steps such as .name and [0].
func (p Printed) Select(path hcl.Traversal) Printed {
	if len(path) == 0 {
		return p
	}
	return Term(p.sourceAt(termLevel) + steps(path))
}

// Print returns an expression's canonical source. Unlike Fold it evaluates nothing. It offers replace each part that
// uses no loop variable, from the outside in, and replace must accept every literal.
func Print(syntax hclsyntax.Expression, replace func(hclsyntax.Expression) (Printed, bool)) Printed {
	return Printed{(&constantFolder{replace: replace}).fold(syntax)}
}
