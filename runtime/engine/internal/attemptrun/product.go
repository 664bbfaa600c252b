package attemptrun

import (
	"slices"

	"github.com/fsmgen/fsmgen/generated/attempt"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/output"
	"github.com/fsmgen/fsmgen/runtime/engine/internal/workdir"
	"github.com/fsmgen/fsmgen/runtime/model"
)

// product is what an attempt has made.
type product struct {
	// messages wait for the attempt to win.
	messages []model.Message
	// wrote holds the messages that tell of outputs' files, which a commit needs later.
	wrote []model.Message
	// files holds its intermediate data, for as long as that is kept.
	files []workdir.File
	// wasReadThrough says that the engine has checked every byte of those files.
	wasReadThrough bool
}

// dataState says whether an attempt's records can be read.
type dataState uint8

const (
	// noData has not returned success.
	noData dataState = iota
	dataAvailable
	// dataReleased was dropped by the engine, or found missing. It is made again only if a reader needs it.
	dataReleased
	// dataBeingRemade is needed again, and the attempt has been asked to withdraw its success.
	dataBeingRemade
)

func (p *product) keepMessages(messages []model.Message) {
	p.messages = messages
	for _, m := range messages {
		if m.Kind == model.Wrote {
			p.wrote = append(p.wrote, m)
		}
	}
}

// keepProduct is for messages from history, which the vertex has checked.
func (a *Attempt) keepProduct(messages []model.Message) {
	if messages != nil {
		a.product = &product{files: a.group.env.DataFiles(a.id, messages)}
		a.product.keepMessages(messages)
	}
}

// HasResult reports whether the attempt has returned success, or replays that.
func (a *Attempt) HasResult() bool { return a.data != noData }

// HasProduct reports whether the attempt has written any record or file, or has a message for a manager.
func (a *Attempt) HasProduct() bool { return a.product != nil }

// TakeMessages hands over all that the attempt has to say. A second call returns nil.
func (a *Attempt) TakeMessages() []model.Message {
	if a.product == nil {
		return nil
	}
	messages := a.product.messages
	a.product.messages = nil
	return messages
}

// Work returns what the attempt has written to outputs.
func (a *Attempt) Work() output.Work {
	work := output.Work{Attempt: a.id}
	if a.product != nil {
		work.Messages = a.product.wrote
	}
	return work
}

// DiscardData removes the intermediate files of an attempt that is not the winner, or no longer is.
func (a *Attempt) DiscardData() {
	if a.product != nil {
		a.group.env.RemoveFiles(a.product.files)
		a.product.files = nil
		a.product.messages = nil
	}
}

// ReleaseData marks the records of a winner that has a product as gone, and returns the files that the caller is to remove.
func (a *Attempt) ReleaseData() []workdir.File {
	a.data = max(a.data, dataReleased)
	files := a.product.files
	a.product.files = nil
	return files
}

// MarkDataLost is ReleaseData for files that were found damaged. They are removed when the task runs again.
func (a *Attempt) MarkDataLost() { a.data = max(a.data, dataReleased) }

// IsReleased implements exchange.Producer.
func (a *Attempt) IsReleased() bool { return a.data >= dataReleased }

// Remake has the task run again, at no cost to its budget. It reports false if that has already been asked for.
func (a *Attempt) Remake() bool {
	if a.data == dataBeingRemade {
		return false
	}
	a.data = dataBeingRemade
	a.Send(attempt.EventTaKillRequest(model.Termination{Cause: model.OutputReleased}))
	return true
}

// DataCheck returns a function for a job to call, which reports whether any of the attempt's
// intermediate files is lost. It returns nil if there is nothing to check.
func (a *Attempt) DataCheck() func() bool {
	if a.product == nil || len(a.product.files) == 0 || a.IsReleased() {
		return nil
	}
	// Each file is read through only once, however many losses there are.
	isLost := workdir.File.IsDamaged
	if a.product.wasReadThrough {
		isLost = workdir.File.IsMissing
	}
	a.product.wasReadThrough = true
	files := a.product.files
	return func() bool { return slices.ContainsFunc(files, isLost) }
}
