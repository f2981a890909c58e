package stage

// A Forecaster is a stage whose later calls depend on earlier replies, so that a
// plan cannot count them by rehearsing its tasks. It estimates them instead.
type Forecaster interface {
	Forecast(Prospect) Outlook
}

// A Prospect is a task that has not finished.
type Prospect struct {
	// Sizes has the bytes in each item of each input: what another Outlook expects
	// for an item that is still to come, or else 0.
	Sizes map[Input][]int64
	// Rehearsed says that the task has been run up to its first calls, which are counted already.
	Rehearsed bool
}

// An Outlook is what a task is expected to take and to give.
type Outlook struct {
	Calls []Calls
	// Sizes has the likely bytes in an item of some of the results.
	Sizes map[string]int64
}

// Calls are like requests to one model. Each range runs from low to high.
type Calls struct {
	Model Model
	Count [2]int
	// InputTokens and OutputTokens are those of one call.
	InputTokens, OutputTokens [2]int
}
