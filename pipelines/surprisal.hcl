# How far the ways of scoring surprisal agree, on a few stories. docs/local-models.md reads the result.

variable "stories" {
  description = "How many stories to draw from those of up to 8,000 words."
  type        = number
  default     = 3
}

corpus "stories" {
  manifest = "../corpus/manifest.yaml"
}

model "gpt2" {
  provider = "local"
  name     = "openai-community/gpt2"
}

stage "select" "sample" {
  input = corpus.stories
  where = length(words(text)) <= 8000
  count = var.stories
  seed  = 1
}

stage "segment" "bins" {
  input = select.sample
  bins  = 40
}

stage "surprisal" "method" {
  for_each = {
    default     = { exact = false, text = null }
    exact       = { exact = true, text = null }
    line_breaks = { exact = false, text = select.sample }
  }

  input = segment.bins
  model = model.gpt2
  exact = each.value.exact
  text  = each.value.text
}

stage "agree" "methods" {
  raters    = surprisal.method
  reference = "default"
  column    = "mod_surprisal_mean"
  level     = "interval"
}

output "methods" {
  value = agree.methods.pairs
  path  = "out/surprisal/methods.csv"
}
