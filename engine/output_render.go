package engine

import (
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/engine/output"
	"github.com/flow/flow/internal/engine/snapshot"
)

func outputName(o *lang.Output) string { return "output." + o.Name }

// outputNeeds returns the results that an output reads. If it names a stage and no result, the file's format may choose
// the result.
func outputNeeds(o *lang.Output) []lang.Ref {
	if o.Ref == nil {
		return o.Value.Needs()
	}
	ref := *o.Ref
	if ref.Bare {
		ref.Result = o.Options.(*output.Options).ResultFor(o.Path, ref.Node.Spec.Results, ref.Result)
	}
	return []lang.Ref{ref}
}

// outputRecord begins an output's record, or returns nil if the run left out a stage that it needs.
func (p *Project) outputRecord(r *results, o *lang.Output) *history.Output {
	n := r.needs(p.Pipeline, outputName(o), outputNeeds(o))
	if n.absent {
		return nil
	}
	return &history.Output{
		Name: outputName(o), Path: snapshot.Relative(p.Dir(), o.Path), Needs: n.addresses,
		Key:   key.New("output").Number(output.Version).Digest(n.key).Key(),
		Error: n.incomplete, Waiting: n.incomplete != "",
	}
}

// render makes an output's files, and puts their digests or the error in the record. It returns an error only if the
// store is damaged.
func (r *results) render(o *lang.Output, record *history.Output) ([]output.File, error) {
	files, err := r.files(o)
	for i := 0; err == nil && i < len(files); i++ {
		file := history.File{Name: files[i].Name}
		file.Digest, err = item.DigestOf(files[i].Value)
		record.Files = append(record.Files, file)
	}
	if item.Lost(err) {
		return nil, err
	}
	if err != nil {
		record.Files, record.Error = nil, err.Error()
	}
	return files, r.lost
}

func (r *results) files(o *lang.Output) ([]output.File, error) {
	options := o.Options.(*output.Options)
	if o.Ref != nil {
		if large, ok := r.inBatches(outputNeeds(o)[0]); ok && !o.Folder {
			if files := output.RenderBatches(o.Path, large, options); files != nil {
				return files, nil
			}
		}
		items, err := r.items(outputNeeds(o)[0])
		if err != nil {
			return nil, err
		}
		return output.Render(o.Path, o.Folder, items, options)
	}
	value, err := o.Value.Eval(r.rows)
	if err != nil {
		return nil, err
	}
	if o.Folder {
		return output.RenderValue(o.Path+"/", value, options)
	}
	return output.RenderValue(o.Path, value, options)
}
