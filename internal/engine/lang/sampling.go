package lang

import (
	"slices"
	"sync"

	"github.com/flow/flow/engine/stage"
)

// A sampleReader is a stage that would give a wrong result if it took a sample with unequal chances for a simple one.
// It cannot tell from its inputs, because a sheet that comes back from coders may have lost the chances.
type sampleReader interface {
	// NoteUnequalDraw gets the name of a stage that draws such a sample, and reports whether that affects its result.
	NoteUnequalDraw(name string) bool
}

// unequalDrawParam puts the note into a stage's key, so that no result from before the draw was added is reused.
const unequalDrawParam = "(the pipeline draws with unequal chances)"

// noteUnequalDraws tells each sampleReader if some stage gives its items sampling probabilities.
func (l *loader) noteUnequalDraws() {
	nodes := l.pipeline.Nodes
	// firstDraw is the index of the first such stage, or -1.
	firstDraw := sync.OnceValue(func() int { return slices.IndexFunc(nodes, (*Node).setsSamplingProbability) })
	for _, node := range nodes {
		reader, ok := node.Stage.(sampleReader)
		if !ok || firstDraw() < 0 {
			continue
		}
		if reader.NoteUnequalDraw(nodes[firstDraw()].Name) {
			node.Params[unequalDrawParam] = "true"
		}
	}
}

func (n *Node) setsSamplingProbability() bool {
	declarer, ok := n.Stage.(stage.HeaderDeclarer)
	if !ok || n.header == nil { // A stage with errors has no header.
		return false
	}
	// With no labels from its inputs, the header shows only those that the stage sets.
	header := declarer.Header(n.Spec.Results[0].Name, func(stage.Input) stage.Header { return stage.Header{} })
	return slices.Contains(header.Labels.Known, stage.SamplingProbabilityLabel)
}
