# Asks whether raters read a text's structure, or only its words.

variable "versions" {
  description = "A perturb stage whose input is a segment stage."
}

variable "raters" {
  description = "Which of the raters builtin and lexicon to test."
  type        = list(string)
  default     = ["builtin", "lexicon"]

  validation {
    condition     = length(setsubtract(var.raters, ["builtin", "lexicon"])) == 0
    error_message = "The raters are builtin and lexicon. Give a language model in model, and any other rater in own."
  }
}

variable "model" {
  description = "A language model to test as well."
  type        = model
  default     = null
}

variable "prompt" {
  description = "For the model: its prompt. With plain or defined, it sees each segment alone."
  type        = string
  default     = "story_so_far"
}

variable "probabilities" {
  description = "For the model: rate by its token probabilities."
  type        = bool
  default     = true
}

variable "own" {
  description = "Your own raters, by name: { input = a stage that read the versions, column = its column of ratings }."
  default     = {}
}

variable "together" {
  description = "A label, such as author, whose texts are not independent of each other."
  type        = string
  default     = null
}

variable "out" {
  type = path
}

stage "feature" "counts" {
  enabled = contains(var.raters, "lexicon")

  input = var.versions
}

# Each rater reads its own arguments and ignores the rest.
stage "rate" "versions" {
  for_each = toset(concat(var.raters, var.model == null ? [] : ["model"]))

  input         = var.versions
  rater         = each.key
  features      = feature.counts
  model         = var.model
  prompt        = var.prompt
  probabilities = var.probabilities
}

stage "sensitivity" "rater" {
  for_each = merge({ for name, ratings in rate.versions : name => { input = ratings } }, var.own)

  changes  = var.versions.changes
  versions = var.versions
  ratings  = each.value.input
  column   = lookup(each.value, "column", null)
  together = var.together
}

stage "concat" "raters" {
  for_each = toset(["tests", "texts"])

  inputs = { for name, results in sensitivity.rater : name => results[each.key] }
  label  = "rater"
}

locals {
  names = {
    shuffle_words     = "Words shuffled"
    shuffle_sentences = "Sentences shuffled"
    shuffle_segments  = "Segments shuffled"
    shuffle_scenes    = "Scenes shuffled"
    move_ending       = "Ending moved"
    delete_words      = "Listed words deleted"
    rename            = "Characters renamed"
  }
}

stage "table" "agreement" {
  input  = concat.raters["tests"]
  filter = row.statistic == "agreement"
  labels = ["rater"]
  derive = { version = "${local.names[row.perturbation]} (${row.texts - row.unchanged} of ${row.texts} texts)" }
}

stage "plot" "agreement" {
  input      = table.agreement
  type       = "point"
  x          = "version"
  y          = "mean"
  low        = "low"
  high       = "high"
  group      = "rater"
  horizontal = true
  hlines     = [0, 1]
  x_label    = ""
  y_label    = "Correlation with the original's ratings (mean, 95% CI)"
  optional   = true
  title      = "Does each passage keep its rating?"
}

output "tests_file" {
  value   = concat.raters["tests"]
  path    = "${var.out}/tests.csv"
  columns = ["rater", "perturbation", "statistic", "texts", "unchanged", "n", "mean", "low", "high", "p", "p_holm", "status"]
}

output "texts_file" {
  value   = concat.raters["texts"]
  path    = "${var.out}/texts.csv"
  columns = ["rater", "id", "version", "perturbation", "status", "agreement", "shift", "position"]
}

output "changes_file" {
  value   = var.versions.changes
  path    = "${var.out}/changes.csv"
  columns = ["id", "version", "perturbation", "status", "count", "names"]
}

module "figures" {
  source  = "figures.hcl"
  figures = { agreement = plot.agreement }
  out     = var.out
}

output "tests" {
  value = concat.raters["tests"]
}
