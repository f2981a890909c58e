package stage

// A ModelConfig is a model block, tagged as a Stage's parameters are. Its keyed
// fields are the model's identity.
type ModelConfig struct {
	Provider string `flow:"provider,required" doc:"Who runs the model."`
	Name     string `flow:"name,required" doc:"The model's name, as its provider knows it."`
	Revision string `flow:"revision" doc:"Which version of the model this is."`

	BaseURL     string `flow:"base_url,unkeyed" doc:"Where the server is."`
	Concurrency int    `flow:"concurrency,unkeyed" min:"1" doc:"The most calls in flight at once."`

	// Dir is the folder of the pipeline file that holds the block.
	Dir string
}

// NewModelConfig returns a model block's defaults.
func NewModelConfig() *ModelConfig { return &ModelConfig{Concurrency: 8} }
