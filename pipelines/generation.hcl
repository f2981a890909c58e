# The suspense paper's generation experiment: five trajectories by four premises, each asked for in one call.
# docs/generation.md has the results.

# To repeat the experiment with a stronger model, change this block.
model "writer" {
  provider = "llama"
  name     = "HuggingFaceTB/SmolLM3-3B"
  context  = 4096
  timeout  = 3600

  # A server on a CPU writes more tokens a second for several calls at once.
  concurrency = 8
}

variable "premises" {
  description = "A table with the columns id and premise."
  type        = path
  default     = "steering/premises.csv"
}

variable "words" {
  description = "The least and the most words to ask for."
  type        = list(number)
  default     = [1400, 1700]
}

variable "max_tokens" {
  default = 3000
}

variable "rater" {
  description = "For both sets of stories: builtin, or model, which has the writer rate them as in the paper."
  default     = "builtin"
}

variable "probabilities" {
  description = "Read a model's ratings from its probabilities. Turn it off for a provider that gives none."
  default     = true
}

variable "manifest" {
  description = "The human stories."
  type        = path
  default     = "../corpus/manifest.yaml"
}

variable "out" {
  type    = path
  default = "out/generation"
}

corpus "premises" {
  table = var.premises
  id    = "id"
  text  = "premise"
}

stage "label" "premises" {
  input = corpus.premises
  set   = { premise = id, arm = "instruction" }
}

stage "generate" "asked" {
  for_each = toset(["low", "rising", "early_peak", "late_climax", "repeated_peaks"])

  input      = label.premises
  model      = model.writer
  trajectory = each.key
  words      = var.words
  max_tokens = var.max_tokens
  attempts   = 5
}

stage "concat" "stories" {
  inputs = generate.asked
  label  = "trajectory"
}

stage "concat" "targets" {
  inputs = { for name, asked in generate.asked : name => asked.target }
}

stage "concat" "summaries" {
  inputs = { for name, asked in generate.asked : name => asked.summary }
  label  = "trajectory"
}

module "fit" {
  source        = "modules/fit.hcl"
  texts         = concat.stories
  targets       = concat.targets
  rater         = var.rater
  probabilities = var.probabilities
  model         = model.writer
  out           = var.out
}

# The same module measures the human stories separately. The two sets are compared only on descriptors of shape,
# never on their level of suspense.

corpus "human" {
  manifest = var.manifest
}

module "human" {
  source        = "modules/measure.hcl"
  texts         = corpus.human
  rater         = var.rater
  probabilities = var.probabilities
  model         = model.writer
}

stage "curve" "human" {
  input = module.human.ratings
}

# A control: shuffled stories have no shape, so any that they show comes from the rater.

stage "perturb" "shuffled" {
  input   = concat.stories
  methods = ["shuffle_sentences"]
}

stage "select" "shuffled" {
  input = perturb.shuffled
  where = labels.perturbation != "original"
}

module "shuffled" {
  source        = "modules/measure.hcl"
  texts         = select.shuffled
  rater         = var.rater
  probabilities = var.probabilities
  model         = model.writer
}

stage "curve" "shuffled" {
  input = module.shuffled.ratings
}

stage "table" "generated" {
  input  = module.fit.stories
  filter = row.measure == "suspense"
}

stage "concat" "descriptors" {
  inputs = { human = curve.human.descriptors, generated = table.generated, shuffled = curve.shuffled.descriptors }
  label  = "writer"
}

stage "table" "shapes" {
  input   = concat.descriptors
  unpivot = { columns = ["sd", "peak_position", "late_minus_early", "slope", "peaks"], name = "descriptor" }
  by      = ["descriptor", "writer"]
  summarise = {
    stories   = count(rows[*].value)
    mean      = mean(rows[*].value)
    mean_low  = mean(rows[*].value) - margin(rows[*].value)
    mean_high = mean(rows[*].value) + margin(rows[*].value)
    positive  = length([for story in rows : story if story.value > 0]) / count(rows[*].value)
  }
}

output "tables" {
  for_each = { against-human = table.shapes, summary = concat.summaries }

  value  = each.value
  path   = "${var.out}/${each.key}.csv"
  digits = 3
}

output "stories" {
  value = concat.stories
  path  = "${var.out}/stories/"
}
