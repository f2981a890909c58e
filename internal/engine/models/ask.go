package models

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/llm"
	"github.com/flow/flow/store"
)

// Ask implements stage.Models.
func (s *Session) Ask(handle stage.Model, requests ...stage.Request) ([]stage.Reply, error) {
	m, err := s.model(handle)
	if err != nil {
		return nil, err
	}
	replies := make([]stage.Reply, len(requests))
	asked := make([]store.Digest, len(requests))
	var open []*question
	for i, request := range requests {
		target := m
		if request.Adapter != nil {
			if target, err = m.tuned(request.Adapter); err != nil {
				return nil, err
			}
		}
		q, err := s.newQuestion(target, request, &replies[i])
		if err == nil {
			q.answeredBy = &asked[i]
			err = q.replay()
		}
		if err != nil {
			return nil, err
		}
		if q.next != nil {
			open = append(open, q)
		}
	}
	if len(open) > 0 {
		if err := s.checkLiveCallsAllowed(m, len(open)); err != nil {
			for _, q := range open {
				s.client.forecasts.add(q.next, q.attemptsLeft())
			}
			return nil, err
		}
		if err := s.askLive(m, open); err != nil {
			return nil, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.asked = append(s.asked, asked...)
	return replies, nil
}

// A question tracks one stage.Request through its attempts.
type question struct {
	session *Session
	request stage.Request
	chat    llm.Chat
	schema  *llm.Schema
	// next is the attempt to make, or nil when reply is final.
	next  *call
	reply *stage.Reply
	// answeredBy is set to the key of the attempt that gave reply.
	answeredBy *store.Digest
	// tried counts the attempts that any task has made in this run. It is used only with RetryFailed.
	tried int
}

func (s *Session) newQuestion(m *model, request stage.Request, reply *stage.Reply) (*question, error) {
	if err := m.checkRequest(request); err != nil {
		return nil, err
	}
	request.Attempts = cmp.Or(request.Attempts, stage.DefaultAttempts)
	q := &question{session: s, request: request, reply: reply, chat: llm.Chat{
		System: request.System, Schema: request.Schema, Temperature: request.Temperature,
		MaxTokens: cmp.Or(request.MaxTokens, stage.DefaultMaxTokens), Prefill: request.Prefill, Choices: request.Choices,
		SharedPrefix: max(0, request.SharedPrefix),
	}}
	if len(request.Choices) > 0 {
		q.chat.Temperature, q.chat.MaxTokens = 0, llm.ChoiceTokens(request.Choices)
	}
	for _, turn := range request.History {
		q.chat.Messages = append(q.chat.Messages, llm.Message(turn))
	}
	q.chat.Messages = append(q.chat.Messages, llm.Message{Role: "user", Content: request.Prompt})
	var err error
	if len(request.Schema) > 0 {
		if q.schema, err = s.client.schema(request.Schema); err != nil {
			return nil, err
		}
	}
	q.next, err = s.newCall(m, calls.Request{Chat: &q.chat, Sample: max(1, request.Sample), Attempt: 1})
	return q, err
}

func (cl *Client) schema(source []byte) (*llm.Schema, error) {
	compile, ok := cl.schemas.Load(string(source))
	if !ok {
		compile, _ = cl.schemas.LoadOrStore(string(source), sync.OnceValues(func() (*llm.Schema, error) {
			return llm.CompileSchema(source)
		}))
	}
	return compile.(func() (*llm.Schema, error))()
}

// replay applies recorded replies until the question is answered, or an attempt has no record.
func (q *question) replay() error {
	for q.next != nil {
		record, err := q.session.client.records.Find(q.next.key)
		if err != nil {
			return err
		}
		if record == nil {
			if q.attemptsLeft() == 0 {
				// The question has failed, until a run with --retry-failed adds this record.
				err = q.session.use(q.next, nil, false)
				q.next = nil
			}
			return err
		}
		if err := q.acceptReply(record, false); err != nil {
			return err
		}
	}
	return nil
}

// attemptsLeft is how many more live calls the question may take.
func (q *question) attemptsLeft() int {
	switch {
	case !q.next.request.Retry:
		return q.request.Attempts - q.next.request.Attempt + 1
	case q.reply.Status == stage.StatusPromptCut && q.tried > 0: // no attempt is left, since the server would cut it again
	case q.session.client.options.RetryFailed:
		return max(0, q.request.Attempts-q.tried)
	}
	return 0
}

func (q *question) ask() error {
	m := q.next.model
	for q.next != nil {
		record, live, err := q.next.fetch(q.session.ctx)
		if err != nil {
			return err
		}
		if err := cmp.Or(q.acceptReply(record, live), q.replay()); err != nil {
			return err
		}
	}
	return q.countTruncation(m)
}

const (
	// maxQuoted is how much of a bad reply the model is shown.
	maxQuoted = 600
	// maxRaise is the largest factor by which --retry-failed raises the token limit after a truncated reply.
	maxRaise = 8
)

// acceptReply parses the reply to the current attempt. Unless the reply is usable or was refused, it prepares another
// attempt.
func (q *question) acceptReply(record *calls.Record, live bool) (err error) {
	last := q.next
	if err := q.session.use(last, record, live); err != nil {
		return err
	}
	_, answeredNow := q.session.client.answeredNow.Load(last.key)
	if answeredNow {
		q.tried++
	}
	if len(q.request.Choices) > 0 {
		if lack := record.Answer.CheckProbabilities(); lack != nil {
			return q.retryWithoutProbabilities(record, answeredNow, lack)
		}
	}
	*q.reply = q.parseReply(record.Answer.Reply)
	q.reply.Attempts, *q.answeredBy = last.request.Attempt, last.key
	status := q.reply.Status
	if status != stage.StatusInvalid && status != stage.StatusTruncated && status != stage.StatusPromptCut {
		q.next = nil
		return nil
	}

	chat := *last.request.Chat
	request := calls.Request{
		Chat: &chat, Sample: last.request.Sample, Attempt: last.request.Attempt + 1, After: record.ID().String(),
	}
	// Free text that reached the token limit would only reach it again, a cut prompt would be cut again, and
	// ambiguous choices would stay so.
	outside := q.reply.OutsideChoices
	request.Retry = last.request.Retry || request.Attempt > q.request.Attempts || status == stage.StatusPromptCut ||
		(status == stage.StatusTruncated && q.schema == nil) || record.Answer.Ambiguous > maxAmbiguous ||
		(outside > stage.MaxOutsideChoices && outside <= minOutsideToCorrect)
	if !request.Retry && status == stage.StatusTruncated && q.reply.Text == "" {
		// Reasoning used up the limit, and would do so again. An attempt that is already paid for still counts.
		recorded, err := q.session.isRecorded(last.model, request)
		if err != nil {
			return err
		}
		request.Retry = !recorded
	}
	if request.Retry && status == stage.StatusTruncated {
		chat.MaxTokens = min(2*chat.MaxTokens, maxRaise*q.chat.MaxTokens)
	}
	if q.next, err = q.session.newCall(last.model, request); err != nil {
		return err
	}
	switch {
	case status == stage.StatusInvalid && chat.Temperature > 0 && request.Attempt%2 == 1:
		// A small model copies a bad reply that it is shown. When sampling can give another reply, every second
		// attempt therefore has no correction.
	case status == stage.StatusInvalid:
		q.next.correction = fmt.Sprintf("\n\nAn earlier reply to this was:\n%s\n\nThat could not be used: %s. Answer again, in the form asked for and with nothing else.",
			cmp.Or(llm.Clip(q.reply.Text, maxQuoted), "(empty)"), q.reply.Problem)
	case status == stage.StatusTruncated && q.schema != nil:
		q.next.correction = "\n\nAn earlier reply to this was too long, and was cut off. Answer briefly, in the form asked for and with nothing else."
	}
	return nil
}

// parseReply parses a recorded reply.
func (q *question) parseReply(raw llm.Reply) stage.Reply {
	reply := stage.Reply{Status: stage.StatusOK, Reasoning: raw.Reasoning}
	if raw.Content != nil {
		var thought string
		reply.Text, thought = llm.SplitReasoning(*raw.Content)
		reply.Reasoning = cmp.Or(raw.Reasoning, thought)
		if prefill := q.request.Prefill; prefill != "" {
			content := reply.Text
			if content == strings.TrimSpace(*raw.Content) { // there was no think block
				content = *raw.Content
			}
			reply.Text = llm.AfterPrefill(prefill, content, !q.next.model.can.Prefill)
		}
	}
	fail := func(status stage.Status, problem string) stage.Reply {
		reply.Status, reply.Problem = status, problem
		reply.JSON, reply.Probabilities = nil, nil
		return reply
	}
	onlyReasoning := reply.Text == "" && raw.Finish == llm.Stopped && strings.TrimSpace(raw.Reasoning) != ""
	if onlyReasoning {
		q.warn("parser", "the server put the whole reply in its reasoning field: its reasoning parser may not match the model, or thinking being off")
		// Only a bare document is an answer. One inside prose may be a draft.
		if document := llm.Unfence(raw.Reasoning); q.schema != nil && q.schema.Check([]byte(document)) == nil {
			reply.Text = strings.TrimSpace(document)
		}
	}

	var invalid error
	if q.schema != nil {
		reply.JSON, invalid = q.schema.Find(reply.Text)
		// The lenient parser also finds a second, conflicting answer that the strict one rejected.
		miscased := q.request.Mend && q.schema.HasMiscasedField(reply.JSON)
		if miscased || (q.request.Mend && string(reply.JSON) != reply.Text) {
			normalized, err := q.schema.FindLenient(reply.Text)
			if miscased || (invalid != nil && err == nil) || errors.Is(err, llm.ErrTwoAnswers) {
				reply.JSON, invalid = normalized, err
			}
		}
	}
	switch {
	case raw.Finish == llm.Filtered:
		return fail(stage.StatusFiltered, cmp.Or(raw.Refusal, "the service's content filter stopped the reply"))
	case raw.Finish == llm.Refused:
		return fail(stage.StatusRefused, cmp.Or(raw.Refusal, "the model declined"))
	case q.chat.SeemsCut(raw.InputTokens):
		problem := fmt.Sprintf("the server counted %d tokens in a prompt of about %d", raw.InputTokens,
			q.chat.LikelyTokens())
		q.warn("cut", problem+", so it seems to cut long prompts, and such rows are left empty: "+
			"raise its context size, and run again with --retry-failed")
		return fail(stage.StatusPromptCut, problem)
	case !raw.Finish.Complete() && raw.Finish != llm.Length:
		return fail(stage.StatusInvalid, fmt.Sprintf("the server ended it with %q", raw.Finish))
	case len(q.request.Choices) > 0:
		if err := readChoices(&reply, raw, q.request.Choices); err != nil {
			return fail(stage.StatusInvalid, err.Error())
		}
	case raw.Finish == llm.Length && reply.Text == "":
		return fail(stage.StatusTruncated, "the model used all of max_tokens on reasoning, and wrote no answer")
	// A reply that reached the limit is usable only if it starts with a whole document, perhaps in a code fence.
	case raw.Finish == llm.Length &&
		(reply.JSON == nil || !strings.HasPrefix(strings.TrimLeft(reply.Text, "`jsonJSON \r\n"), string(reply.JSON))):
		return fail(stage.StatusTruncated, "the reply ran to its cap on tokens")
	case reply.Text == "" && onlyReasoning:
		return fail(stage.StatusInvalid, "it holds reasoning and no answer")
	case reply.Text == "":
		return fail(stage.StatusInvalid, "it is empty")
	case invalid != nil:
		return fail(stage.StatusInvalid, invalid.Error())
	}
	if q.request.Check != nil {
		if err := q.request.Check(reply); err != nil {
			return fail(stage.StatusInvalid, err.Error())
		}
	}
	return reply
}

func (q *question) warn(what, text string) {
	q.session.client.warnOnce(topic{q.session.stage, what}, "%s: %s", q.session.stage, text)
}

// sent returns the chat as it is sent to the model, with any correction and instructions appended.
func (c *call) sent() llm.Chat {
	chat := c.request.Chat.WithSuffix(c.correction)
	const seedsPerSample = 1000 // more than any sample has attempts
	chat.SeedOffset = seedsPerSample*max(0, c.request.Sample-1) + max(0, c.request.Attempt-1)
	if !c.model.can.Prefill {
		return chat.WithInstructions()
	}
	return chat
}
