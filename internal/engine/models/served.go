package models

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/provider"
)

// A server may put another model behind the same name. This file keeps the replies of two such models out of one
// stage, where a difference between the models would pass for a difference between the texts.

// A servedTopic is a stage's use of one model, as the pipeline names it.
type servedTopic struct{ stage, provider, name, revision, adapter string }

// checkServed returns an error if the record came from a different model than the stage's first reply did. first maps
// each servedTopic to that first model, and checkServed adds to it.
func checkServed(first *sync.Map, stageName string, asked calls.Identity, record *calls.Record) error {
	served := record.Answer.Served
	// A local file of weights is identified by its digest, so its name does not matter. Only a name of the form
	// NAME@COMMIT, from Hugging Face, is compared.
	if served == "" || (provider.Describe(asked.Provider).LocalServer && !strings.Contains(served, "@")) {
		return nil
	}
	key := servedTopic{stageName, asked.Provider, asked.Name, asked.Revision, asked.Adapter}
	earlier, _ := first.LoadOrStore(key, served)
	if earlier == served {
		return nil
	}
	return fmt.Errorf("%s would mix the replies of two models, %q and %q. Set aside those of the one that the server "+
		"no longer runs, with `flow calls retire --served NAME`, and run again. If both are names of one model, set "+
		"allow_mixed_models = true in the model block", stageName, earlier, served)
}

// requireOneModel stops a run as soon as it meets a second model. A plan only warns, and an audit takes the replies as
// they were locked.
func (cl *Client) requireOneModel(stageName string, asked calls.Identity, record *calls.Record) error {
	err := checkServed(&cl.served, stageName, asked, record)
	switch {
	case err == nil:
		return nil
	case cl.options.DryRun, cl.options.Replay:
		cl.warnOnce(topic{stageName, "served"}, "%v", err)
		return nil
	}
	return cl.halt(err)
}

// noteServedModel notes the model behind a stored result, so that the first new reply from another one stops the run. A
// record names only the stage that first asked, so CheckOneModel checks each stage again.
func (cl *Client) noteServedModel(record *calls.Record) {
	if record.Request != nil {
		_ = checkServed(&cl.served, record.Stage, record.Request.Model, record)
	}
	cl.warnOfLaterModel(record.Stage, record)
}

// MayMixModels reports whether a stage of the run may mix two models. If not, there is no need for CheckOneModel.
func (cl *Client) MayMixModels() bool { return cl.records.MayMixModels() }

// CheckOneModel returns an error if a stage that used these replies mixes two models.
func (cl *Client) CheckOneModel(node *lang.Node, uses []calls.Use) error {
	if slices.ContainsFunc(node.Models, func(use lang.ModelUse) bool { return use.Model.Config.AllowMixedModels }) {
		return nil
	}
	var first sync.Map
	for _, use := range uses {
		record, err := cl.records.Find(use.Request)
		if err == nil && record != nil && record.Request != nil {
			err = checkServed(&first, node.Name, record.Request.Model, record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// warnOfLaterModel warns if the store also has a later reply to the record's request, from a different model.
func (cl *Client) warnOfLaterModel(stageName string, record *calls.Record) {
	if served := record.Answer.Served; served != "" && stageName != "" && record.LaterModel() != "" {
		cl.warnOnce(topic{stageName, "passed over"},
			"%s: using replies from %q, though there are later ones from %q; flow calls retire --served sets either aside",
			stageName, served, record.LaterModel())
	}
}
