package prompt

import (
	"encoding/json"
	"slices"

	"github.com/flow/flow/engine/stage"
)

// questions says which calls give one row of the result. Each scale (a field whose probabilities are read) takes a
// call of its own. One more call asks for the whole reply, unless the scales are all of its fields.
type questions struct {
	replyFormat
	scales []scale
	// canPrefill says that the model can continue a reply whose start is given.
	canPrefill bool
}

// asksWholeReply reports whether a row's first call is for the whole reply.
func (q questions) asksWholeReply() bool { return len(q.scales) < len(q.columns) }

func (q questions) callsPerRow() int {
	if q.asksWholeReply() {
		return len(q.scales) + 1
	}
	return len(q.scales)
}

func (q questions) scaleIndex(column string) int {
	return slices.IndexFunc(q.scales, func(s scale) bool { return s.name == column })
}

// resultColumns returns the fields, each followed by any columns for its probabilities.
func (q questions) resultColumns() (names []string) {
	for _, name := range q.columns {
		if i := q.scaleIndex(name); i >= 0 {
			names = append(names, q.scales[i].columns()...)
		} else {
			names = append(names, name)
		}
	}
	return names
}

// requests returns the calls for one row. base holds the prompt and the settings.
func (q questions) requests(base stage.Request, describe bool) (requests []stage.Request) {
	if q.asksWholeReply() {
		whole := base
		whole.Schema = json.RawMessage(q.schema)
		if q.schema != nil {
			whole.Check = q.requireSomeField
		}
		if describe && q.schema != nil {
			whole.Prompt += "\n\n" + q.description
		}
		requests = append(requests, whole)
	}
	for _, s := range q.scales {
		requests = append(requests, s.request(base, describe, q.canPrefill))
	}
	return requests
}

// readRow returns a cell for each result column, and then the status of the first reply that is not ok.
func (q questions) readRow(replies []stage.Reply) (cells []any, err error) {
	var fields []any
	if q.asksWholeReply() {
		if fields, err = q.read(replies[0]); err != nil {
			return nil, err
		}
	}
	scaleReplies := replies[len(replies)-len(q.scales):]
	for c, name := range q.columns {
		if i := q.scaleIndex(name); i >= 0 {
			cells = append(cells, q.scales[i].read(scaleReplies[i])...)
		} else {
			cells = append(cells, fields[c])
		}
	}
	status := stage.StatusOK
	for _, reply := range slices.Backward(replies) {
		if !reply.Usable() {
			status = reply.Status
		}
	}
	return append(cells, string(status)), nil
}

// warn tells the user about replies that could not be used, or that fell outside a scale.
func (q questions) warn(t stage.Task, replies []stage.Reply) {
	stage.WarnUnusable(t, replies)
	byScale := make([][]stage.Reply, len(q.scales))
	for row := range slices.Chunk(replies, q.callsPerRow()) {
		for i, reply := range row[len(row)-len(q.scales):] {
			byScale[i] = append(byScale[i], reply)
		}
	}
	for i, s := range q.scales {
		s.warnIfOutside(t, byScale[i])
	}
}
