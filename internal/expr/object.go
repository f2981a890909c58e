package expr

import (
	"iter"
	"maps"
	"slices"

	"github.com/flow/flow/table"
)

// An Object has named values. It remembers the order of the names, which
// becomes the order of a table's columns.
type Object struct {
	shape  *Shape
	values []any
}

// A Shape is the names of many Objects, such as the rows of a table.
type Shape struct {
	names []string
	index map[string]int // only where a search of names would be slow
	noun  string
}

const smallShape = 8

// NewShape returns a Shape. The noun, such as "column", is what messages call a name.
func NewShape(noun string, names []string) *Shape {
	shape := &Shape{noun: noun}
	for _, name := range names {
		shape.add(name)
	}
	return shape
}

// Row returns an Object that shares the cells given, one for each name.
func (s *Shape) Row(cells []any) *Object { return &Object{shape: s, values: cells} }

func (s *Shape) add(name string) {
	s.names = append(s.names, name)
	if len(s.names) <= smallShape {
		return
	}
	if s.index == nil {
		s.index = map[string]int{}
		for i, earlier := range s.names {
			s.index[earlier] = i
		}
	}
	s.index[name] = len(s.names) - 1
}

func (s *Shape) find(name string) (int, bool) {
	if s.index != nil {
		i, ok := s.index[name]
		return i, ok
	}
	i := slices.Index(s.names, name)
	return i, i >= 0
}

// Row returns one row of a table, for Vars. For many, use Rows or a Shape.
func Row(t *table.Table, row int) *Object { return NewShape("column", t.Columns).Row(t.Rows[row]) }

// Rows returns a table as a list of *Object, sharing its cells.
func Rows(t *table.Table) []any {
	shape := NewShape("column", t.Columns)
	objects := make([]Object, len(t.Rows))
	rows := make([]any, len(t.Rows))
	for r, cells := range t.Rows {
		objects[r] = Object{shape: shape, values: cells}
		rows[r] = &objects[r]
	}
	return rows
}

// NewObject returns an empty Object, for Put to fill.
func NewObject() *Object { return &Object{shape: &Shape{noun: "attribute"}} }

// Put sets a value in an Object that NewObject made.
func (o *Object) Put(name string, value any) {
	if i, ok := o.shape.find(name); ok {
		o.values[i] = value
		return
	}
	o.shape.add(name)
	o.values = append(o.values, value)
}

// Get returns a value by name.
func (o *Object) Get(name string) (any, bool) {
	if i, ok := o.shape.find(name); ok {
		return o.values[i], true
	}
	return nil, false
}

// Names returns the names in their order. The caller must not change them.
func (o *Object) Names() []string { return o.shape.names }

// All yields the names and values in their order.
func (o *Object) All() iter.Seq2[string, any] {
	return func(yield func(string, any) bool) {
		for i, name := range o.shape.names {
			if !yield(name, o.values[i]) {
				return
			}
		}
	}
}

// AsObject reads an Object or a map, whose names it sorts.
func AsObject(value any) (*Object, bool) {
	switch v := value.(type) {
	case *Object:
		return v, true
	case map[string]any:
		return fromMap(v, "attribute"), true
	case map[string]string:
		return fromMap(v, "label"), true
	}
	return nil, false
}

func fromMap[T any](values map[string]T, noun string) *Object {
	object := &Object{shape: &Shape{noun: noun}}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		object.Put(name, values[name])
	}
	return object
}

// Table turns a list of objects into a table, with columns in the order first
// seen. It gives nil for any other value, and for an empty list.
func Table(value any) (*table.Table, error) {
	list, _ := List(value)
	if len(list) == 0 {
		return nil, nil
	}
	var stack table.Stack
	for _, element := range list {
		object, ok := AsObject(element)
		if !ok {
			return nil, nil
		}
		positions := stack.Positions(object.Names())
		row := stack.Row()
		for i, own := range object.values {
			var err error
			if row[positions[i]], err = Cell(own); err != nil {
				return nil, err
			}
		}
	}
	return stack.Table(), nil
}
