package stage

// A Classifier is a model with a trained head, which labels either whole texts or their words. Its results are
// computed and cached like any other, and are not recorded as calls. It reads all of a text, however long.
type Classifier interface {
	// Head says which of Classify and Entities the model supports, and what its numbers mean.
	Head() Head
	// Labels returns the model's labels, in the order of its outputs.
	Labels() []string
	// Classify returns a number for each label for each text, or nil for a blank text.
	Classify(texts ...string) ([][]float32, error)
	// Entities returns the entities of each text in order, if the head is TokenLabels.
	Entities(texts ...string) ([][]Entity, error)
	// Reject is for a model that cannot do the stage's job for any item. It returns an error for Run to return, which
	// stops the run and gives the reason once.
	Reject(reason error) error
}

// A Head is the sort of answer that a Classifier was trained to give.
type Head string

// The heads that a Classifier can have.
const (
	// OneLabel gives a text probabilities that sum to 1.
	OneLabel Head = "one label"
	// ManyLabels gives a text an independent probability for each label.
	ManyLabels Head = "many labels"
	// Regression gives a text a number for each label, on the model's own scale.
	Regression Head = "regression"
	// TokenLabels labels words, which make up entities.
	TokenLabels Head = "token labels"
)

// An Entity is a run of words to which a Classifier gave one type, such as PER for a person.
type Entity struct {
	Type string
	// Start and End are byte offsets in the text.
	Start, End int
	// Probability is the mean, over its words, of the probability of the word's label.
	Probability float32
}
