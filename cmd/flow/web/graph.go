package web

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/cmd/flow/console"
	"github.com/flow/flow/engine/history"
)

// The graph's measures, in pixels.
const (
	nodeWidth, nodeHeight = 150, 46
	columnStep, rowStep   = 184, 54
	nodeLetters           = 22
)

type graph struct {
	Width, Height         int
	NodeWidth, NodeHeight int
	Nodes                 []*node
	Edges                 []edge
	// Live, if the page follows runs, is when it last heard of one.
	Live    []byte
	Running bool
}

type node struct {
	Name, Module, Label, State, Tally, URL string
	X, Y                                   int

	column         int
	parents, nexts []*node
	row            float64
}

type edge struct{ From, To, Path string }

var modulePrefix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(module\.[^.\[]+(\["(\\.|[^"\\])*"\])?\.)*`) })

// fit keeps the end of a name, which tells the stages of a sweep apart.
func fit(name string, letters int) string {
	runes := []rune(strings.NewReplacer(`["`, " ", `"]`, "").Replace(name))
	if len(runes) > letters {
		runes = slices.Concat(runes[:letters/3], []rune("…"), runes[len(runes)-(letters-letters/3-1):])
	}
	return string(runes)
}

// drawGraph puts each stage one column to the right of its furthest input.
func (v *view) drawGraph(stages []*history.Stage) graph {
	g := graph{NodeWidth: nodeWidth, NodeHeight: nodeHeight}
	byName := map[string]*node{}
	var columns [][]*node
	for _, s := range stages {
		prefix := modulePrefix().FindString(s.Name)
		n := &node{
			Name: s.Name, Module: fit(strings.TrimSuffix(shortName(prefix), "."), nodeLetters+4), Label: fit(s.Name[len(prefix):], nodeLetters),
			State: stateOf(s), Tally: "waiting",
		}
		if s.Results != nil {
			n.Tally = console.Tally(s.Counts)
		}
		if v.run.Stage(s.Name) != nil {
			n.URL = v.stageLink(s.Name).URL
		}
		for _, in := range s.Inputs {
			if parent := byName[in.Stage]; parent != nil && !slices.Contains(n.parents, parent) {
				n.parents, parent.nexts, n.column = append(n.parents, parent), append(parent.nexts, n), max(n.column, parent.column+1)
			}
		}
		if n.column == len(columns) {
			columns = append(columns, nil)
		}
		byName[s.Name], columns[n.column], g.Nodes = n, append(columns[n.column], n), append(g.Nodes, n)
	}
	const sweeps = 3
	for range sweeps {
		for _, column := range slices.Backward(columns) {
			settle(column, func(n *node) []*node { return n.nexts })
		}
		for _, column := range columns {
			settle(column, func(n *node) []*node { return n.parents })
		}
	}
	top := 0.0
	if len(g.Nodes) > 0 {
		top = slices.MinFunc(g.Nodes, func(a, b *node) int { return cmp.Compare(a.row, b.row) }).row
	}
	for _, n := range g.Nodes {
		n.X, n.Y = 2+n.column*columnStep, 2+int((n.row-top)*rowStep)
		g.Width, g.Height = max(g.Width, n.X+nodeWidth+2), max(g.Height, n.Y+nodeHeight+2)
		for _, parent := range n.parents {
			x, y, bend := parent.X+nodeWidth, parent.Y+nodeHeight/2, (columnStep-nodeWidth)*2/3
			// An edge runs level until its last gap, and turns there.
			turn := n.X - (columnStep - nodeWidth)
			g.Edges = append(g.Edges, edge{parent.Name, n.Name, fmt.Sprintf("M%d %dH%dC%d %d %d %d %d %[7]d", x, y, turn, turn+bend, y, n.X-bend, n.Y+nodeHeight/2, n.X)})
		}
	}
	return g
}

// settle moves a column's nodes as near to the mean row of their neighbours as they can be without overlapping.
func settle(column []*node, neighbours func(*node) []*node) {
	for _, n := range column {
		if near := neighbours(n); len(near) > 0 {
			n.row = 0
			for _, other := range near {
				n.row += other.row / float64(len(near))
			}
		}
	}
	slices.SortStableFunc(column, func(a, b *node) int { return cmp.Compare(a.row, b.row) })
	// Neighbours that would overlap are pooled into a block, which is centred on their wishes.
	type block struct {
		first, size int
		offset      float64
	}
	var blocks []block
	for i, n := range column {
		b := block{i, 1, n.row - float64(i)}
		for len(blocks) > 0 && blocks[len(blocks)-1].offset > b.offset {
			above := blocks[len(blocks)-1]
			size := above.size + b.size
			blocks, b = blocks[:len(blocks)-1], block{above.first, size, (above.offset*float64(above.size) + b.offset*float64(b.size)) / float64(size)}
		}
		blocks = append(blocks, b)
	}
	for _, b := range blocks {
		for i := b.first; i < b.first+b.size; i++ {
			column[i].row = b.offset + float64(i)
		}
	}
}
