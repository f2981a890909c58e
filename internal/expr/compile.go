package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// A step evaluates one node of the syntax tree.
type step func(*frame) (any, error)

// A frame is the state of one evaluation. Slots hold the variables of for and splat expressions.
type frame struct {
	vars  Vars
	slots []any
	// steps is how much of the budget has been spent. strict is Env.Strict, which also lowers the limit of size.
	steps  int
	strict bool
}

type compiler struct {
	env   Env
	bound []binding
	slots int
	err   error
}

// A binding gives a slot to a for's variable name, or to a splat's symbol.
type binding struct {
	name any
	slot int
}

func (c *compiler) bind(name any) int {
	c.bound = append(c.bound, binding{name, c.slots})
	c.slots++
	return c.slots - 1
}

func (c *compiler) local(name any) step {
	for _, b := range slices.Backward(c.bound) {
		if b.name == name {
			return func(f *frame) (any, error) { return f.slots[b.slot], nil }
		}
	}
	return nil
}

func (c *compiler) fail(where hcl.Range, err error) step {
	if c.err == nil {
		c.err = at(where, err)
	}
	return nil
}

func constant(value any) step { return func(*frame) (any, error) { return value, nil } }

func (c *compiler) compile(syntax hclsyntax.Expression) step {
	switch e := syntax.(type) {
	case *hclsyntax.LiteralValueExpr:
		value, err := FromCty(e.Val)
		if err != nil {
			return c.fail(e.Range(), err)
		}
		return constant(value)
	case *hclsyntax.ParenthesesExpr:
		return c.compile(e.Expression)
	case *hclsyntax.TemplateWrapExpr:
		return c.compile(e.Wrapped)
	case *hclsyntax.ScopeTraversalExpr:
		return traverse(c.variable(e.Traversal), e.Traversal[1:])
	case *hclsyntax.RelativeTraversalExpr:
		return traverse(c.compile(e.Source), e.Traversal)
	case *hclsyntax.AnonSymbolExpr:
		return c.local(e)
	case *hclsyntax.IndexExpr:
		return c.index(e)
	case *hclsyntax.SplatExpr:
		return c.splat(e)
	case *hclsyntax.TupleConsExpr:
		return c.tuple(e)
	case *hclsyntax.ObjectConsExpr:
		return c.object(e)
	case *hclsyntax.ObjectConsKeyExpr:
		if name := keyword(e); name != "" {
			return constant(name)
		}
		return c.compile(e.Wrapped)
	case *hclsyntax.ForExpr:
		return c.loop(e)
	case *hclsyntax.ConditionalExpr:
		return c.conditional(e)
	case *hclsyntax.BinaryOpExpr:
		return c.binary(e)
	case *hclsyntax.UnaryOpExpr:
		return c.unary(e)
	case *hclsyntax.FunctionCallExpr:
		return c.call(e)
	case *hclsyntax.TemplateExpr:
		return c.template(e)
	case *hclsyntax.TemplateJoinExpr:
		return c.templateJoin(e)
	}
	return c.fail(syntax.Range(), errors.New("this kind of expression is not supported"))
}

// keyword returns the bare name that is an object's key, or "".
func keyword(key *hclsyntax.ObjectConsKeyExpr) string {
	if key.ForceNonLiteral {
		return ""
	}
	return hcl.ExprAsKeyword(key.Wrapped)
}

func (c *compiler) all(list []hclsyntax.Expression) []step {
	steps := make([]step, len(list))
	for i, e := range list {
		steps[i] = c.compile(e)
	}
	return steps
}

func runAll(f *frame, steps []step) ([]any, error) {
	values := make([]any, len(steps))
	for i, run := range steps {
		var err error
		if values[i], err = run(f); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (c *compiler) variable(traversal hcl.Traversal) step {
	name, where := traversal.RootName(), traversal[0].SourceRange()
	if local := c.local(name); local != nil {
		return local
	}
	if lookup := c.env.Lookup; lookup != nil {
		return func(*frame) (any, error) {
			value, err := lookup(name)
			return value, at(traversal.SourceRange(), err)
		}
	}
	return func(f *frame) (any, error) {
		value, ok := f.vars[name]
		if !ok {
			return nil, at(where, unknownName(name, slices.Sorted(maps.Keys(f.vars))))
		}
		return value, nil
	}
}

func (c *compiler) tuple(e *hclsyntax.TupleConsExpr) step {
	elements := c.all(e.Exprs)
	return func(f *frame) (any, error) {
		size := f.sizer()
		list := make([]any, len(elements))
		for i, element := range elements {
			var err error
			if list[i], err = element(f); err != nil {
				return nil, err
			}
			if err := size.add(list[i]); err != nil {
				return nil, at(e.Range(), err)
			}
		}
		return list, nil
	}
}

func (c *compiler) object(e *hclsyntax.ObjectConsExpr) step {
	keys, values := make([]step, len(e.Items)), make([]step, len(e.Items))
	for i, item := range e.Items {
		keys[i], values[i] = c.compile(item.KeyExpr), c.compile(item.ValueExpr)
	}
	if shape := fixedShape(e); shape != nil {
		return func(f *frame) (_ any, err error) {
			object, size := shape.Row(make([]any, len(values))), f.sizer()
			for i, value := range values {
				if object.values[i], err = value(f); err != nil {
					return nil, err
				}
				if err := size.add(object.values[i]); err != nil {
					return nil, at(e.Range(), err)
				}
			}
			return object, nil
		}
	}
	return func(f *frame) (any, error) {
		object, size := NewObject(), f.sizer()
		for i, item := range e.Items {
			name, err := runKey(f, keys[i], item.KeyExpr)
			if err != nil {
				return nil, err
			}
			if _, taken := object.Get(name); taken {
				return nil, at(item.KeyExpr.Range(), fmt.Errorf("the key %q is given twice", name))
			}
			value, err := values[i](f)
			if err != nil {
				return nil, err
			}
			if err := size.add(value); err != nil {
				return nil, at(e.Range(), err)
			}
			object.Put(name, value)
		}
		return object, nil
	}
}

// fixedShape returns the shape that all values of an object expression share, if its keys are distinct bare names.
func fixedShape(e *hclsyntax.ObjectConsExpr) *Shape {
	shape := NewShape("attribute", nil)
	for _, item := range e.Items {
		key, ok := item.KeyExpr.(*hclsyntax.ObjectConsKeyExpr)
		if !ok {
			return nil
		}
		name := keyword(key)
		if _, taken := shape.find(name); taken || name == "" {
			return nil
		}
		shape.add(name)
	}
	return shape
}

func runKey(f *frame, key step, syntax hclsyntax.Expression) (string, error) {
	value, err := key(f)
	if err != nil {
		return "", err
	}
	name, err := String(value)
	return name, at(syntax.Range(), err)
}

func (c *compiler) template(e *hclsyntax.TemplateExpr) step {
	parts := c.all(e.Parts)
	if e.IsStringLiteral() {
		return parts[0]
	}
	return func(f *frame) (any, error) {
		var text strings.Builder
		size := f.sizer()
		for i, part := range parts {
			value, err := part(f)
			if err != nil {
				return nil, err
			}
			piece, err := interpolate(value)
			if err == nil {
				err = size.grow(len(piece))
			}
			if err != nil {
				return nil, at(e.Parts[i].Range(), err)
			}
			text.WriteString(piece)
		}
		return text.String(), nil
	}
}

func (c *compiler) templateJoin(e *hclsyntax.TemplateJoinExpr) step {
	tuple := c.compile(e.Tuple)
	return func(f *frame) (any, error) {
		value, err := tuple(f)
		if err != nil {
			return nil, err
		}
		list, _ := List(value)
		pieces, err := mapList(list, interpolate)
		return strings.Join(pieces, ""), at(e.Range(), err)
	}
}

// ErrNullInString is what a template gives for a missing cell.
var ErrNullInString = errors.New("null cannot stand in a string; give it a fallback with coalesce()")

func interpolate(value any) (string, error) {
	if value == nil {
		return "", ErrNullInString
	}
	text, err := String(value)
	if err != nil {
		return "", fmt.Errorf("%s cannot stand in a string; use join() or jsonencode()", Describe(value))
	}
	return text, nil
}
