package eipe

import (
	"errors"
	"fmt"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/outline"
)

// A textReply is a reply in plain lines, which a small model writes better than JSON and in fewer tokens.
type textReply struct {
	// text includes the request's prefill. If cut is set, the reply reached its token limit, and text lacks the
	// line or sentence that was unfinished.
	text      string
	truncated bool
	// problem is why the last attempt could not be used, or nil.
	problem error
}

func readText(request stage.Request, reply stage.Reply) textReply {
	r := textReply{text: request.Prefill + reply.Text, truncated: reply.Status == stage.StatusTruncated}
	if end := strings.LastIndexByte(r.text, '\n'); r.truncated && end >= 0 {
		r.text = r.text[:end]
	} else if r.truncated {
		r.text = wholeSentences(r.text)
	} else if !reply.Usable() {
		r.problem = fmt.Errorf("it is %s (%s)", reply.Status, reply.Problem)
	}
	return r
}

// firstLine returns the first line after a label, without any quotation marks around it.
func (r textReply) firstLine(label string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(r.text, label)), "\n")
	return unquoted(outline.Tidy(line))
}

// unquoted removes the quotation marks around a text, unless it has more of them inside.
func unquoted(s string) string {
	if inner := strings.Trim(s, `"“”`); !strings.ContainsAny(inner, `"“”`) {
		return inner
	}
	return s
}

// askText sends requests for plain text, and asks again for each reply that check rejects. The engine's own retries
// are not used, because they skip a reply that reached its token limit, as one that repeats itself does. A retry
// states the problem but not the bad reply, which a small model would copy.
func (a *requester) askText(
	step string, model stage.Model, requests []stage.Request, check func(i int, reply textReply) error,
) ([]textReply, error) {
	results := make([]textReply, len(requests))
	for attempt := range a.prompting.Attempts {
		var pending []int // the indexes of the requests in the batch
		var batch []stage.Request
		for i, request := range requests {
			if attempt > 0 && results[i].problem == nil {
				continue
			}
			if attempt > 0 {
				request.Prompt += fmt.Sprintf("\n\nAn earlier reply could not be used, because %v.", results[i].problem)
			}
			request.Attempts, request.Sample = 1, max(1, request.Sample)+attempt
			if attempt == a.prompting.Attempts-1 {
				// The engine then knows that the call failed, and --retry-failed makes it again.
				request.Check = func(reply stage.Reply) error { return check(i, readText(request, reply)) }
			}
			pending, batch = append(pending, i), append(batch, request)
		}
		replies, err := a.ask(step, model, batch...)
		if err != nil {
			return nil, err
		}
		for j, i := range pending {
			results[i] = readText(batch[j], replies[j])
			if replies[j].Status == stage.StatusInvalid {
				results[i].problem = errors.New(replies[j].Problem)
			} else if results[i].problem == nil {
				results[i].problem = check(i, results[i])
			}
			if replies[j].Usable() && results[i].problem != nil {
				fmt.Fprintf(a.Log(), "%s: reply %d is rejected: %v\n%s\n", step, i+1, results[i].problem, results[i].text)
			}
		}
	}
	return results, nil
}

// askRequiredText is like askText, but returns an error if any reply cannot be used.
func (a *requester) askRequiredText(
	step string, model stage.Model, requests []stage.Request, check func(i int, reply textReply) error,
) ([]textReply, error) {
	replies, err := a.askText(step, model, requests, check)
	for _, reply := range replies {
		if reply.problem != nil {
			return nil, fmt.Errorf("%s: the model could not do this in %d attempts: the last could not be used, because %w",
				step, a.prompting.Attempts, reply.problem)
		}
	}
	return replies, err
}
