package eipe

import (
	"errors"
	"fmt"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/internal/outline"
)

const (
	// These are the limits on the length of one node.
	nodeCharacters = 240
	nodeTokens     = 80
	// A plan that a model writes has at least minNodes nodes, and at most deepestLevel levels.
	minNodes     = 3
	deepestLevel = 6
)

// A planReply is a plan in JSON. It is a flat list, because a JSON schema can limit the
// size of a list but not of a tree.
type planReply struct {
	Nodes []outline.Line `json:"nodes"`
}

// planFormat asks for a plan as a planReply.
func planFormat(maxNodes int) replyFormat {
	return replyFormat{
		schema: objectSchema("nodes", arraySchema(objectSchema("level", integerSchema(1, deepestLevel), "text",
			stringSchema(nodeCharacters)), minNodes, max(minNodes, maxNodes))),
		description: `"nodes": a list in which each node has a "level" and a "text".`,
		maxTokens:   20 + nodeTokens*max(minNodes, maxNodes),
	}
}

// planJSON is a plan as a model would have written it.
func planJSON(plan *outline.Plan) string {
	lines := plan.Lines()
	for i := range lines {
		lines[i].Level = min(lines[i].Level, deepestLevel)
	}
	return toJSON(planReply{lines})
}

// parsePlan reads the plan in a reply. It drops a node that repeats the one before it.
func parsePlan(reply stage.Reply, topic string) *outline.Plan {
	var lines []outline.Line
	for _, node := range decodeReply[planReply](reply).Nodes {
		node.Text = trimField(node.Text, nodeCharacters)
		if words := normalise(node.Text); words != "" && (lines == nil || words != normalise(lines[len(lines)-1].Text)) {
			lines = append(lines, node)
		}
	}
	return outline.FromLines(topic, lines)
}

// checkPlan rejects a plan in JSON whose nodes are empty or repeated.
func checkPlan(reply stage.Reply) error {
	return checkNodes(outline.FromLines("", decodeReply[planReply](reply).Nodes), "", "")
}

// outlineFormat asks for a plan as an indented list.
func outlineFormat(maxNodes int) replyFormat {
	return replyFormat{prefill: "-", maxTokens: 20 + nodeTokens/2*maxNodes,
		description: `Reply with only the outline: each section's heading after "- ", and each of its points after "  - ".`}
}

// outlineText is a plan as a model would have written it in outlineFormat.
func outlineText(plan *outline.Plan) string {
	return strings.TrimSpace((&outline.Plan{Nodes: plan.Nodes}).String())
}

// parseOutline reads a reply in outlineFormat. It leaves out the remarks that may follow the list.
func parseOutline(reply, topic string) *outline.Plan {
	lines := strings.Split(reply, "\n")
	for len(lines) > 0 {
		if _, marked := outline.Unmark(lines[len(lines)-1]); marked {
			break
		}
		lines = lines[:len(lines)-1]
	}
	plan, err := outline.Parse(joinLines(lines))
	if err != nil {
		return &outline.Plan{Topic: topic}
	}
	plan.Topic = topic
	return plan
}

// planOf reads an item that is an outline.
func planOf(item stage.Item) (*outline.Plan, error) {
	if item.Value.Type() == stage.TableType {
		return nil, errors.New("expected an outline as text, got a table")
	}
	source, err := item.Value.Bytes()
	if err == nil {
		// With clean = false, a corpus leaves a file as it was saved.
		source, err = expr.Text(source)
	}
	if err != nil {
		return nil, err
	}
	plan, err := outline.Parse(string(source))
	if errors.Is(err, outline.ErrEmpty) {
		err = fmt.Errorf("%w: write each on a line of its own, and read outline files in a corpus with clean = false",
			err)
	}
	return plan, err
}
