# Do the builtin and lexicon raters read structure, or only words? docs/perturb.md reads the results.

variable "manifest" {
  description = "The stories. The builtin rater was not trained on the default ones, or on their authors."
  type        = path
  default     = "../corpus/test-authors.yaml"
}

variable "together" {
  description = "A label, such as author, whose stories are not independent of each other."
  type        = string
  default     = null
}

corpus "stories" {
  manifest = var.manifest
}

stage "segment" "bins" {
  input = corpus.stories
  bins  = 40
}

stage "perturb" "versions" {
  input = segment.bins
}

# This shows how much of the builtin rater's response comes from its memory of the text before a segment.
stage "rate" "short_memory" {
  input        = perturb.versions
  rater        = "builtin"
  memory_words = 1
}

module "perturb" {
  source   = "modules/perturb.hcl"
  versions = perturb.versions
  own      = { "builtin, short memory" = { input = rate.short_memory } }
  together = var.together
  out      = "out/perturb"
}
