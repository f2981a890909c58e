# How far the ways of scoring surprisal agree, on the shortest story of each genre. docs/local-models.md reads the result.

corpus "stories" {
  manifest = "../corpus/manifest.yaml"
}

model "gpt2" {
  provider = "local"
  name     = "openai-community/gpt2"
}

stage "select" "sample" {
  input = corpus.stories
  per   = ["genre"]
  rank  = length(words(text))
  pick  = ["first"]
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
