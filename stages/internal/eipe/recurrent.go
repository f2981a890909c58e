package eipe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/internal/outline"
)

// A passage is one step of the recurrent writer.
type passage struct {
	number, words int
	// firstNode and lastNode are the ids of the plan's nodes that the passage covers, and covers is their text. All are
	// zero if there is no plan.
	firstNode, lastNode int
	nodeText            string
	// instruction is the note that the previous step left for this one. memories are relevant earlier summaries.
	instruction string
	memories    []string
	// guidance is a further sentence for the writer, which a chooser may set.
	guidance string

	draft
	// draftCount counts all the draftCount that were written for the passage.
	draftCount int
	// summary sums up the story to the end of the passage.
	summary string
}

// A chooser writes drafts of a passage and returns the one to keep. The earlier passages are already written.
type chooser func(*passage) (draft, error)

// passageCount returns the number of passages.
func (n *Infer) passageCount() int { return max(1, (n.Words+n.PassageWords/2)/n.PassageWords) }

// createPassages creates the passages, and divides the plan's leaves evenly among them. A leaf's headings go with it, so
// every node is in some passage.
func (s *story) createPassages() {
	var leaves []int
	if s.plan != nil {
		lines := s.plan.Lines()
		for i, line := range lines {
			if i+1 == len(lines) || lines[i+1].Level <= line.Level {
				leaves = append(leaves, i+1)
			}
		}
	}
	steps := s.passageCount()
	for i := range steps {
		p := &passage{number: i + 1}
		if leaves != nil {
			from := i * len(leaves) / steps
			p.firstNode, p.lastNode = 1, leaves[max(from, (i+1)*len(leaves)/steps-1)]
			if from > 0 {
				p.firstNode = leaves[from-1] + 1
			}
		}
		s.passages = append(s.passages, p)
	}
}

// writeRecurrently writes the story passage by passage, as in recurrentGPT. Each step has one call for the prose
// and another for the memory, so extra drafts cost only their prose.
func (s *story) writeRecurrently(choose chooser) (err error) {
	s.createPassages()
	evenShare, written := s.Words/len(s.passages), 0
	for i, p := range s.passages {
		// Later passages make up for earlier ones that were too long or too short. Steered stories are the
		// exception, because uneven passages would move the peaks of the curve.
		p.words = evenShare
		if s.Steer == nil {
			p.words = min(max((s.Words-written)/(len(s.passages)-i), evenShare/2), evenShare*3/2)
		}
		p.nodeText = s.nodesOf(p)
		if p.memories, err = s.recall(p); err != nil {
			return err
		}
		if p.draft, err = choose(p); err != nil {
			return err
		}
		written += countWords(p.text)
		if s.Memory && i+1 < len(s.passages) {
			if err := s.updateMemory(p, s.passages[i+1]); err != nil {
				return err
			}
		}
		s.Progress(i+1, len(s.passages), "passages")
	}
	return nil
}

// firstUsableDraft is the chooser for a story that is not steered.
func (s *story) firstUsableDraft(p *passage) (draft, error) {
	return s.draftUntilUsable(p, func(problem string) (stage.Request, error) { return s.passageRequest(p, problem) })
}

// passageRequest builds the request for a passage. problem says why the last draft was rejected, if one was. The
// caller sets the temperature and the sample.
func (s *story) passageRequest(p *passage, problem string) (stage.Request, error) {
	vars := expr.Vars{
		"topic": s.topic.text, "plan": "", "summary": "", "previous": "", "covered": "",
		"memories": joinLines(p.memories), "earlier": s.recentProse(p),
		"step": p.number, "steps": len(s.passages), "words": p.words, "nodes": p.nodeText, "instruction": p.instruction,
		"guidance": p.guidance, "problem": problem, "headings": s.headingsOf(p),
	}
	if p.number > 1 {
		before := s.passages[p.number-2]
		vars["summary"], vars["previous"], vars["covered"] = before.summary, before.text, before.nodeText
	}
	if s.plan != nil {
		vars["plan"] = s.markedPlan(func(id int) string {
			switch {
			case id < p.firstNode:
				return "[done] "
			case id <= p.lastNode:
				return "[now] "
			}
			return ""
		})
	}
	// The last passage gets room for two, however few words it is asked for, because a story that is cut off there has
	// no ending. Steered passages must all have one length.
	room := p.words
	if p.number == len(s.passages) && s.Steer == nil {
		room = 2 * s.Words / len(s.passages)
	}
	request, err := s.proseRequest(s.passagePrompt(), vars, room)
	if s.plan != nil {
		request.Prefill = s.Opening
	}
	return request, err
}

// passagePrompt names the prompt for a passage. A steered story has its own, which hides the rest of the plan, because
// a model that sees a later danger hints at it or runs ahead. A user's passage prompt replaces both.
func (n *Infer) passagePrompt() string {
	if n.Steer != nil && (n.Prompts["scene"] != "" || n.Prompts["passage"] == "") {
		return "scene"
	}
	return "passage"
}

const recentWords = 1000

// recentProse returns the passage before p, and as many before that as fit in recentWords. Without them, a small
// model changes the characters' names and tells events again.
func (s *story) recentProse(p *passage) string {
	earlier := s.passages[:p.number-1]
	first, words := len(earlier), 0
	for ; first > 0; first-- {
		words += countWords(earlier[first-1].text)
		if words > recentWords && first < len(earlier) {
			break
		}
	}
	return proseOf(earlier[first:])
}

// markedPlan returns the plan as text, with a mark before each node. It leaves out the topic, which the prompts state.
func (s *story) markedPlan(mark func(id int) string) string {
	return (&outline.Plan{Nodes: s.plan.Nodes}).Marked(mark)
}

// headingsOf returns the headings above the last node that a passage covers, one on each line, outermost first.
func (s *story) headingsOf(p *passage) string {
	if s.plan == nil {
		return ""
	}
	var path []string
	for _, line := range s.plan.Lines()[:p.lastNode] {
		path = append(path[:line.Level-1], line.Text)
	}
	return joinLines(path[:len(path)-1])
}

// nodesOf returns the text of the plan's nodes that a passage must tell.
func (s *story) nodesOf(p *passage) string {
	if s.plan == nil {
		return ""
	}
	var texts []string
	lines := s.plan.Lines()
	for i := p.firstNode - 1; i < p.lastNode; i++ {
		node := lines[i]
		// Headings are skipped. The model sees them elsewhere, and would copy them if they were among the events.
		if i+1 < len(lines) && lines[i+1].Level > node.Level && wholeSentences(node.Text) != node.Text {
			continue
		}
		if wholeSentences(node.Text) != node.Text {
			node.Text += "."
		}
		texts = append(texts, node.Text)
	}
	sharing := slices.DeleteFunc(slices.Clone(s.passages), func(other *passage) bool { return other.lastNode != p.lastNode })
	if len(sharing) > 1 {
		texts = append(texts, fmt.Sprintf("(This is part %d of %d of that.)", slices.Index(sharing, p)+1, len(sharing)))
	}
	return strings.Join(texts, " ")
}

// recall retrieves the earlier summaries that are most similar to what the passage should tell, oldest first. It
// leaves out the latest summary, which is already in the prompt.
func (s *story) recall(p *passage) ([]string, error) {
	var summaries []string
	for _, earlier := range s.passages[:max(0, p.number-2)] {
		if s.Recall > 0 && earlier.summary != "" && earlier.summary != s.passages[p.number-2].summary &&
			!slices.Contains(summaries, earlier.summary) {
			summaries = append(summaries, earlier.summary)
		}
	}
	if len(summaries) <= s.Recall {
		return summaries, nil
	}
	query := cmp.Or(strings.TrimSpace(p.instruction+" "+p.nodeText), s.passages[p.number-2].text)
	vectors, err := vectorsOf(s.Task, s.Embedder, append([]string{query}, summaries...)...)
	if err != nil {
		return nil, err
	}
	var memories []string
	for _, i := range slices.Sorted(slices.Values(nearest(vectors[0], vectors[1:])[:s.Recall])) {
		memories = append(memories, summaries[i])
	}
	return memories, nil
}

type memoryReply struct {
	Summary, Next string
	Revisions     []outline.Edit
}

const maxRevisions = 3

// memoryCharacters bounds the summary and the note, which must stay shorter than the prose that they describe.
func (n *Infer) memoryCharacters() (summary, note int) {
	summary = min(1500, max(240, 4*n.PassageWords))
	return summary, max(160, summary/3)
}

// updateMemory rewrites the summary, leaves a note for the next passage and, if Replan is set, rewords later nodes.
func (s *story) updateMemory(p, next *passage) error {
	summaryLimit, noteLimit := s.memoryCharacters()
	fields := []string{"summary", stringSchema(summaryLimit), "next", stringSchema(noteLimit)}
	f := replyFormat{
		description: fmt.Sprintf(`"summary": at most %d words, and "next": the note, in at most %d.`, summaryLimit/8,
			noteLimit/8),
		maxTokens: 40 + (summaryLimit+noteLimit)/3,
	}
	vars := expr.Vars{"topic": s.topic.text, "plan": "", "summary": "", "text": p.text, "nodes": s.nodesOf(next),
		"step": p.number, "steps": len(s.passages)}
	if p.number > 1 {
		p.summary = s.passages[p.number-2].summary
		vars["summary"] = p.summary
	}
	replan := s.Replan && s.plan != nil && p.lastNode < s.plan.Size()
	if replan {
		fields = append(fields, "revisions", arraySchema(objectSchema("node", integerSchema(p.lastNode+1, s.plan.Size()),
			"text", stringSchema(nodeCharacters)), 0, maxRevisions))
		f.description += ` "revisions" is a list, which may be empty: each has the number of a "node" and its new "text".`
		f.maxTokens += maxRevisions * nodeTokens
		vars["plan"] = s.markedPlan(func(id int) string {
			if id <= p.lastNode {
				return "[done] "
			}
			return fmt.Sprintf("[%d] ", id)
		})
	}
	f.schema = objectSchema(fields...)
	request, err := s.request("memory", vars, f)
	if err != nil {
		return err
	}
	request.Temperature, request.Sample = s.Temperature, s.Sample
	replies, err := s.askRequired(fmt.Sprintf("summing up passage %d of %d", p.number, len(s.passages)), s.Model, request)
	if err != nil {
		return err
	}
	memory := decodeReply[memoryReply](replies[0])
	p.summary = cmp.Or(trimField(memory.Summary, summaryLimit), p.summary)
	next.instruction = trimField(memory.Next, noteLimit)
	for _, revision := range memory.Revisions {
		if replan && revision.Node > p.lastNode {
			s.plan, _ = s.plan.Apply(outline.Edit{Operation: outline.Modify, Node: revision.Node,
				Text: trimField(revision.Text, nodeCharacters)})
		}
	}
	return nil
}
