package eipe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/lora"
)

// Tuning holds the parameters of the strategy "finetune".
type Tuning struct {
	Base         string     `flow:"base" doc:"For finetune: the instruction model to tune, as OWNER/REPO on Hugging Face. It must be the one that model serves."`
	BaseRevision string     `flow:"base_revision" doc:"For finetune: its commit, tag or branch."`
	Rank         int        `flow:"rank" min:"1" max:"256" doc:"For finetune: the adapter's rank. Its alpha is twice that."`
	Modules      []string   `flow:"modules" doc:"For finetune: what is adapted, of q_proj, k_proj, v_proj, o_proj, gate_proj, up_proj and down_proj."`
	Epochs       int        `flow:"epochs" min:"1" max:"1000" doc:"For finetune: passes over the plans."`
	Batch        int        `flow:"batch" min:"1" max:"4096" doc:"For finetune: plans in each step."`
	LearningRate float64    `flow:"learning_rate" min:"0" max:"1" doc:"For finetune: the peak of a cosine schedule."`
	Holdout      float64    `flow:"holdout" min:"0" max:"0.9" doc:"For finetune: the share of the plans, and at least one, on which the loss is measured and not trained."`
	Python       stage.Path `flow:"python" doc:"For finetune: an interpreter that has PyTorch, transformers and PEFT. By default, flow installs pinned versions in the user's cache."`
}

func defaultTuning() Tuning {
	return Tuning{Rank: 8, Modules: []string{"q_proj", "v_proj"}, Epochs: 3, Batch: 8, LearningRate: 3e-4, Holdout: 0.1}
}

func (t *Tuning) validate() error {
	var errs []error
	if t.Base == "" {
		errs = append(errs, stage.Invalid("strategy", `"finetune" needs base, the model to tune`))
	}
	t.Modules = slices.Compact(slices.Sorted(slices.Values(t.Modules)))
	if len(t.Modules) == 0 || slices.ContainsFunc(t.Modules,
		func(name string) bool { return !slices.Contains(lora.Modules(), name) }) {
		errs = append(errs, stage.Invalid("modules", "must be some of %v", lora.Modules()))
	}
	return errors.Join(errs...)
}

func tuningResults() []stage.Result {
	return []stage.Result{
		{Name: "training", Role: "training", Doc: "For finetune, one row: the adapter's name, and the held-out loss of the base and the tuned model."},
		{Name: "losses", Role: "training-losses", Doc: "For finetune: the loss at each step."},
		{Name: "adapter_config", Doc: "For finetune: PEFT's adapter_config.json."},
		{Name: "adapter_weights", Doc: "For finetune: PEFT's adapter_model.safetensors."},
	}
}

// trainingJob splits the examples into training and held-out pairs of prompt and plan. It also adds the topics of the
// training pairs to the planner.
func (l *Learn) trainingJob(a *requester, p *planner, examples []*example) (lora.Job, error) {
	job := lora.Job{
		Base: l.Base, Revision: l.BaseRevision, Rank: l.Rank, Alpha: 2 * l.Rank, Modules: l.Modules,
		Epochs: l.Epochs, Batch: l.Batch, LearningRate: l.LearningRate, Seed: l.Seed,
	}
	if len(examples) < 2 {
		return job, fmt.Errorf("training needs a plan to learn from and another to measure on, and there are %d",
			len(examples))
	}
	shuffled := slices.SortedStableFunc(slices.Values(examples), func(a, b *example) int {
		return cmp.Compare(stage.Draw(l.Seed, "holdout "+a.ID), stage.Draw(l.Seed, "holdout "+b.ID))
	})
	heldOutCount := min(max(1, int(math.Round(l.Holdout*float64(len(shuffled))))), len(shuffled)-1)
	for i, e := range shuffled {
		request, err := p.request(a, e.Topic, minNodes)
		if err != nil {
			return job, err
		}
		if pair := (lora.Pair{ID: e.ID, Prompt: request.Prompt, Reply: outlineText(e.plan())}); i < heldOutCount {
			job.HeldOut = append(job.HeldOut, pair)
		} else {
			job.Training = append(job.Training, pair)
			p.Examples = append(p.Examples, &example{ID: e.ID, Topic: e.Topic})
		}
	}
	return job, nil
}

// tune trains a LoRA adapter, and stores it in the planner with the topics that it was trained on.
func (l *Learn) tune(ctx context.Context, t stage.Task, p *planner, examples []*example) error {
	job, err := l.trainingJob(newRequester(t, &l.Prompting), p, examples)
	if err != nil {
		return err
	}
	p.Adapter, err = t.Train(stage.Training{Base: l.Base, Job: job, Run: func() ([]byte, error) {
		dir, err := t.Scratch()
		if err != nil {
			return nil, err
		}
		return lora.Trainer{Python: string(l.Python), Dir: dir, Log: t.Log(), Progress: t.Progress}.Train(ctx, job)
	}})
	if err != nil {
		return err
	}
	adapter, err := lora.Open(p.Adapter)
	if err != nil {
		return err
	}
	if adapter.TunedLoss >= adapter.BaseLoss {
		t.Warn("training did not help: the held-out loss went from %.3f to %.3f", adapter.BaseLoss, adapter.TunedLoss)
	}
	training := stage.NewTable("adapter", "base", "trained_on", "held_out", "steps", "base_loss", "tuned_loss",
		"device", "torch", "peft")
	training.Append(stage.AdapterName(p.Adapter), l.Base, len(job.Training), len(job.HeldOut), len(adapter.Losses),
		adapter.BaseLoss, adapter.TunedLoss, adapter.Device, adapter.Versions["torch"], adapter.Versions["peft"])
	losses := stage.NewTable("step", "loss")
	for i, loss := range adapter.Losses {
		losses.Append(i+1, loss)
	}
	return errors.Join(stage.EmitTable(t, "training", training), stage.EmitTable(t, "losses", losses),
		t.Emit("adapter_config", stage.Item{Value: stage.FromBytes(adapter.Config)}),
		t.Emit("adapter_weights", stage.Item{Value: stage.FromBytes(adapter.Weights)}))
}
