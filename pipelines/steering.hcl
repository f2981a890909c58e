# Three ways to ask one model for a story with a given curve of suspense.
# With the defaults, it replays a recorded run of SmolLM3-3B. docs/steering.md explains the results.

# To repeat the comparison with a stronger model, change this block.
model "writer" {
  provider = "llama"
  name     = "HuggingFaceTB/SmolLM3-3B"
  context  = 4096
  timeout  = 1800
}

variable "premises" {
  description = "A table with the columns id and premise."
  type        = path
  default     = "steering/premises.csv"
}

variable "trajectories" {
  description = "Any of rising, early_peak, late_climax and repeated_peaks."
  type        = list(string)
  default     = ["early_peak", "repeated_peaks"]
}

variable "words" {
  description = "The length of a story."
  default     = 405
}

variable "passages" {
  description = "Three peaks need nine or more."
  default     = 9
}

variable "candidates" {
  description = "Drafts of each passage, in the arm closed."
  default     = 2
}

variable "bins" {
  description = "How many parts of each finished story the model rates."
  default     = 15
}

variable "probabilities" {
  description = "Rate and judge by the model's probabilities. Turn it off for a provider that gives none."
  default     = true
}

variable "judged" {
  description = "The arms whose coherence is judged against that of closed: instruction, levels or both."
  type        = list(string)
  default     = ["instruction"]
}

variable "out" {
  type    = path
  default = "out/steering"
}

locals {
  planned = {
    levels = { candidates = 1, rater = null }
    closed = { candidates = var.candidates, rater = rate.guide }
  }

  written = merge(
    { instruction = generate.instruction },
    { for arm in keys(local.planned) : arm => { for name in var.trajectories : name => infer.arm["${arm}-${name}"] } },
  )
}

corpus "premises" {
  table = var.premises
  id    = "id"
  text  = "premise"
}

stage "label" "premises" {
  input = corpus.premises
  set   = { premise = id }
}

# The rater, which infer calls on each draft.

stage "argument" "draft" {}

# With its usual memory of 300 words, it would still be rating the danger several passages later.
stage "rate" "guide" {
  input        = argument.draft
  rater        = "builtin"
  memory_words = 1
}

# The arms. levels and closed share their plans, and differ only in that closed chooses among drafts.

stage "generate" "instruction" {
  for_each = toset(var.trajectories)

  input      = label.premises
  model      = model.writer
  trajectory = each.key
  words      = [round(0.9 * var.words), round(1.1 * var.words)]
  attempts   = 5
}

stage "infer" "plan" {
  for_each = toset(var.trajectories)

  topics        = label.premises
  model         = model.writer
  writer        = "none"
  words         = var.words
  passage_words = round(var.words / var.passages)
  temperature   = 0.5
  attempts      = 5

  steer {
    curve = each.key
  }
}

stage "infer" "arm" {
  for_each = { for pair in setproduct(keys(local.planned), var.trajectories) : join("-", pair) => pair }

  plans         = infer.plan[each.value[1]]
  model         = model.writer
  words         = var.words
  passage_words = round(var.words / var.passages)
  memory        = false
  attempts      = 5

  steer {
    curve         = each.value[1]
    candidates    = local.planned[each.value[0]].candidates
    rater         = local.planned[each.value[0]].rater
    min_relevance = 0 # This check compares drafts, so it would act in only one arm.
  }
}

stage "concat" "arm" {
  for_each = { for pair in setproduct(keys(local.written), ["stories", "target", "summary"]) : join("-", pair) => pair }

  inputs = {
    for name, written in local.written[each.value[0]] :
    name => { stories = written.stories, target = written.target, summary = written.summary }[each.value[1]]
  }
  label = "trajectory"
}

stage "concat" "stories" {
  inputs = { for arm in keys(local.written) : arm => concat.arm["${arm}-stories"] }
  label  = "arm"
}

stage "concat" "targets" {
  inputs = { for arm in keys(local.written) : arm => concat.arm["${arm}-target"] }
  label  = "arm"
}

stage "concat" "summaries" {
  inputs = { for arm in keys(local.written) : arm => concat.arm["${arm}-summary"] }
  label  = "arm"
}

# Shape. The model rates each part alone, so it knows neither the part's place nor the curve that was asked for.

module "fit" {
  source        = "modules/fit.hcl"
  texts         = concat.stories
  targets       = concat.targets
  bins          = var.bins
  rater         = "model"
  model         = model.writer
  probabilities = var.probabilities
  out           = var.out
}

# What the closed loop gains in Pearson's r over each other arm, premise by premise.
stage "table" "gains" {
  input = module.fit.stories
  pivot = { rows = ["measure", "trajectory", "premise"], columns = ["arm"], values = ["r"] }

  then {
    unpivot = { columns = ["instruction", "levels"], name = "over", value = "other" }
    derive  = { gain = row.closed - row.other }
    by      = ["measure", "trajectory", "over"]
    summarise = {
      pairs     = count(rows[*].gain)
      gain      = mean(rows[*].gain)
      gain_low  = mean(rows[*].gain) - margin(rows[*].gain)
      gain_high = mean(rows[*].gain) + margin(rows[*].gain)
    }
  }
}

# Any of three peaks is easy to hit with a story's highest point. This asks more: that the highest point of each third
# of the story is within 10% of that third's peak.
stage "table" "peaks" {
  enabled = contains(var.trajectories, "repeated_peaks")

  input     = module.fit.curves
  filter    = row.trajectory == "repeated_peaks"
  derive    = { third = floor(3 * row.position) }
  by        = ["measure", "arm", "id", "third"]
  summarise = { highest = [for bin in rows : bin.position if bin.measured == max(rows[*].measured)][0] }

  then {
    by        = ["measure", "arm", "id"]
    summarise = { in_place = length([for peak in rows : peak if abs(peak.highest - (peak.third + 0.5) / 3) <= 0.1]) }
  }

  then {
    by = ["measure", "arm"]
    summarise = {
      stories            = length(rows)
      all_three_in_place = length([for story in rows : story if story.in_place == 3])
    }
  }
}

# A harder baseline for an early peak than the falling line: high for the first third, and then low.
stage "table" "step" {
  enabled = contains(var.trajectories, "early_peak")

  input     = module.fit.curves
  filter    = row.trajectory == "early_peak"
  by        = ["trajectory"]
  summarise = { r = pearson(rows[*].requested, [for bin in rows : bin.position < 1 / 3 ? 1 : 0]) }
}

# The costs of steering. A planned story takes one call for its plan.

stage "table" "cost" {
  input  = concat.summaries
  derive = { calls = row.arm == "instruction" ? row.drafts : row.calls + 1 }
  by     = ["arm"]
  summarise = {
    stories         = length(rows)
    calls           = mean(rows[*].calls)
    words           = mean(rows[*].words)
    ended           = length([for story in rows : story if story.ended])
    repetition      = mean(rows[*].repetition)
    repetition_low  = mean(rows[*].repetition) - margin(rows[*].repetition)
    repetition_high = mean(rows[*].repetition) + margin(rows[*].repetition)
  }
}

stage "concat" "topics" {
  inputs = { for name in var.trajectories : name => label.premises }
}

stage "judge" "closed" {
  for_each = toset(var.judged)

  a             = concat.arm["closed-stories"]
  b             = concat.arm["${each.key}-stories"]
  topics        = concat.topics
  model         = model.writer
  criteria      = { coherent = "its events follow from each other, with no large gap or contradiction" }
  probabilities = var.probabilities
}

stage "concat" "coherence" {
  enabled = length(var.judged) > 0

  inputs = judge.closed
  label  = "against"
}

output "tables" {
  for_each = {
    gains     = table.gains
    peaks     = table.peaks
    step      = table.step
    cost      = table.cost
    coherence = concat.coherence
  }

  value  = each.value
  path   = "${var.out}/${each.key}.csv"
  digits = 3
}

output "stories" {
  value = concat.stories
  path  = "${var.out}/stories/"
}

output "drafts" {
  for_each = toset(var.trajectories)

  value = infer.arm["closed-${each.key}"].drafts
  path  = "${var.out}/drafts/${each.key}.csv"
}
