package models

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/llm"
	"github.com/flow/flow/internal/provider"
)

// maxAmbiguous is the most probability that may be left undecided between choices that start alike.
const maxAmbiguous = 0.05

// minOutsideToCorrect is the share outside the choices above which the model has plainly misread the question. With
// less, the reply is not corrected and asked again, since its row would be measured with another prompt than the rest.
const minOutsideToCorrect = 0.9

// checkRequest refuses a request whose prefill or choices the model cannot answer.
func (m *model) checkRequest(request stage.Request) error {
	if len(request.Schema) > 0 && (request.Prefill != "" || len(request.Choices) > 0) {
		return errors.New("a request with a schema can have no prefill and no choices")
	}
	if len(request.Choices) > 0 && !m.can.Probabilities {
		return m.halt(fmt.Errorf("the provider %q gives no probabilities", m.config.Provider))
	}
	earlier := map[string]string{}
	for _, choice := range request.Choices {
		spelling := llm.ChoiceSpelling(choice)
		if spelling == "" {
			return fmt.Errorf("the choice %q has no probability, since it is only spaces, quotes or asterisks", choice)
		}
		if other, repeated := earlier[spelling]; repeated {
			return fmt.Errorf("the choices %q and %q differ only in letter case, spaces, quotes or asterisks", other, choice)
		}
		earlier[spelling] = choice
	}
	return nil
}

// CheckSchema returns an error if a model's provider cannot be asked for replies in this schema.
func CheckSchema(config *stage.ModelConfig, schema []byte) (err error) {
	if len(schema) > 0 && config.Structured == "schema" && provider.Describe(config.Provider).ClosedSchemas {
		_, err = llm.ForAnthropic(schema)
	}
	return err
}

// readChoices fills in a reply from the recorded probabilities. Its error says why the reply is invalid.
func readChoices(reply *stage.Reply, raw llm.Reply, choices []string) error {
	total := 0.0
	for _, probability := range raw.Probabilities {
		total += probability
	}
	reply.OutsideChoices = max(0, 1-total)
	switch {
	case raw.Ambiguous > maxAmbiguous:
		return errors.New("the server's probabilities do not tell apart choices that start alike; " +
			"use single digits, or choices with different first words")
	case len(raw.Probabilities) != len(choices) || reply.OutsideChoices > minOutsideToCorrect:
		return fmt.Errorf("it is not one of %s", llm.Clip(strings.Join(choices, ", "), maxQuoted))
	case reply.OutsideChoices > stage.MaxOutsideChoices:
		return fmt.Errorf("%.0f%% of the model's probability fell on answers other than %s", 100*reply.OutsideChoices,
			llm.Clip(strings.Join(choices, ", "), maxQuoted))
	}
	for _, probability := range raw.Probabilities {
		reply.Probabilities = append(reply.Probabilities, probability/total)
	}
	reply.Text = choices[slices.Index(raw.Probabilities, slices.Max(raw.Probabilities))]
	return nil
}

// haltWithoutProbabilities stops the run, since the server would leave the probabilities out of every reply.
func (m *model) haltWithoutProbabilities(err error) error {
	return m.halt(fmt.Errorf("%w; if the server gives them now, run again with --retry-failed", err))
}

// retryWithoutProbabilities handles a recorded reply that lacks probabilities. The run stops again without paying,
// unless a later attempt is recorded or --retry-failed asks for one.
func (q *question) retryWithoutProbabilities(record *calls.Record, answeredNow bool, lack error) (err error) {
	last := q.next
	request := calls.Request{
		Chat: last.request.Chat, Sample: last.request.Sample, Attempt: last.request.Attempt + 1,
		After: record.ID().String(), Retry: true,
	}
	recorded, err := q.session.isRecorded(last.model, request)
	if err != nil {
		return err
	}
	if !recorded && (answeredNow || !q.session.client.options.RetryFailed) {
		return last.model.haltWithoutProbabilities(lack)
	}
	q.next, err = q.session.newCall(last.model, request)
	return err
}
