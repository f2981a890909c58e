# Tests how stable a model's suspense ratings are under other prompts and settings. See docs/battery.md.
#
# The defaults are a run on three short stories whose replies are committed, so it needs only their ebooks.
# For the full design: flow run pipelines/battery.hcl --var-file pipelines/battery-full.vars

variable "manifest" {
  description = "The corpus. It must have the label genre."
  type        = path
  default     = "battery/stories.yaml"
}

variable "stories" {
  description = "How many of the chosen stories to rate, drawn by the seed; null for all."
  type        = number
  default     = 3
}

variable "max_words" {
  description = "Leave out chosen stories that are longer, for a slow model."
  type        = number
  default     = null
}

variable "bins" {
  type    = number
  default = 12
}

variable "model" {
  description = "The rater's name."
  type        = string
  default     = "HuggingFaceTB/SmolLM3-3B"
}

variable "second_model" {
  description = "Another model of the same provider, as a further condition."
  type        = string
  default     = null
}

variable "provider" {
  type    = string
  default = "llama"
}

variable "probabilities" {
  description = "Rate by the mean of the model's token probabilities. Set it to false for a provider that gives none."
  type        = bool
  default     = true
}

variable "base_url" {
  type    = string
  default = null
}

variable "extra_body" {
  description = "Further fields for each request."
  type        = any
  default     = null
}

variable "concurrency" {
  description = "Calls at once."
  type        = number
  default     = 4
}

variable "threads" {
  description = "For the provider llama: how many threads the server uses."
  type        = number
  default     = null
}

variable "seed" {
  type    = number
  default = 1
}

variable "out" {
  type    = path
  default = "out/battery"
}

corpus "stories" {
  manifest = var.manifest
}

model "rater" {
  for_each = { for role, name in { main = var.model, second = var.second_model } : role => name if name != null }

  provider    = var.provider
  name        = each.value
  base_url    = var.base_url
  extra_body  = var.extra_body
  concurrency = var.concurrency
  threads     = var.threads
}

# The shortest and the median story of each genre.
stage "select" "chosen" {
  input = corpus.stories
  per   = ["genre"]
  rank  = length(words(text))
  pick  = ["first", "median"]
}

stage "select" "drawn" {
  input = select.chosen
  where = var.max_words == null ? true : length(words(text)) <= var.max_words
  count = var.stories
  seed  = var.seed
}

stage "segment" "bins" {
  input = select.drawn
  bins  = var.bins
}

stage "rate" "main" {
  input         = segment.bins
  rater         = "model"
  model         = model.rater["main"]
  probabilities = var.probabilities
}

locals {
  conditions = {
    defined           = { prompt = "defined" }
    contextual        = { prompt = "contextual" }
    story_so_far      = { prompt = "story_so_far" }
    sampled           = { probabilities = false, enabled = var.probabilities }
    warm_1            = { probabilities = false, temperature = 0.8, sample = 1 }
    warm_2            = { probabilities = false, temperature = 0.8, sample = 2 }
    true_position     = { position = "true" }
    shuffled_position = { position = "shuffled" }
    second_model      = { model = "second", enabled = var.second_model != null }
  }
}

stage "rate" "condition" {
  for_each = { for name, c in local.conditions : name => c if lookup(c, "enabled", true) }

  input         = segment.bins
  rater         = "model"
  model         = model.rater[lookup(each.value, "model", "main")]
  probabilities = lookup(each.value, "probabilities", var.probabilities)
  prompt        = lookup(each.value, "prompt", "plain")
  temperature   = lookup(each.value, "temperature", 0)
  sample        = lookup(each.value, "sample", 1)
  position      = lookup(each.value, "position", "none")
  seed          = var.seed
}

stage "battery" "checks" {
  title      = "Reliability of ratings by ${var.model}"
  main       = rate.main
  conditions = rate.condition
  pairs      = { warm_2 = "warm_1" }
}

# The same comparisons, with intervals and chance-corrected figures.
stage "agree" "conditions" {
  raters    = merge({ main = rate.main }, rate.condition)
  reference = "main"
  level     = var.probabilities ? "interval" : "ordinal"
  seed      = var.seed
}

output "report" {
  value = battery.checks.report
  path  = "${var.out}/report.md"
}

output "table" {
  for_each = {
    conditions = battery.checks.conditions
    coverage   = battery.checks.coverage
    histogram  = battery.checks.histogram
    cues       = battery.checks.cues
    agreement  = agree.conditions.pairs
    ratings    = rate.main
  }

  value = each.value
  path  = "${var.out}/${each.key}.csv"
}
