# How well stories follow the curves that they were asked for. They are measured as the Atlas's corpus is.

variable "texts" {
  description = "Stories with the labels arm, trajectory and premise."
  type        = collection
}

variable "targets" {
  description = "The result target of the stages that wrote them, under the same ids."
  type        = collection
}

variable "rater" {
  description = "What gives the measure suspense: builtin or model."
  type        = string
  default     = "builtin"
}

variable "model" {
  type    = model
  default = null
}

variable "probabilities" {
  description = "Read a model's ratings from its probabilities."
  default     = false
}

variable "bins" {
  description = "How many parts of a story are rated. The curves always have 40 points."
  default     = 40
}

variable "shown" {
  description = "The measure that the figure shows: suspense or composite."
  default     = "suspense"
}

variable "out" {
  type = path
}

module "measure" {
  source        = "measure.hcl"
  texts         = var.texts
  bins          = var.bins
  rater         = var.rater
  model         = var.model
  probabilities = var.probabilities
}

stage "curve" "measure" {
  for_each = { suspense = module.measure.ratings, composite = module.measure.lexicon }

  input   = each.value
  measure = each.key
}

stage "concat" "curves" {
  inputs = curve.measure
  label  = "measure"
}

stage "concat" "descriptors" {
  inputs = { for name, measured in curve.measure : name => measured.descriptors }
  label  = "measure"
}

stage "table" "curves" {
  input     = concat.curves
  join      = { table = var.targets, on = ["item", "bin"], key = ["id", "bin"] }
  by        = ["id", "item", "arm", "trajectory", "premise", "measure"]
  summarise = { centre = mean(rows[*].level), spread = sd(rows[*].level) }
  keep_rows = true

  then {
    derive  = { id = row.item, requested = row.spread > 0 ? (row.level - row.centre) / row.spread : 0, measured = row.value }
    columns = ["id", "arm", "trajectory", "premise", "measure", "position", "requested", "measured"]
  }
}

# A flat target has no ranks, so the trajectory low has no rho and is judged by its sd.
stage "table" "stories" {
  input     = table.curves
  by        = ["id", "arm", "trajectory", "premise", "measure"]
  summarise = { rho = spearman(rows[*].requested, rows[*].measured), r = pearson(rows[*].requested, rows[*].measured) }

  then {
    join    = { table = concat.descriptors, on = ["id", "measure"], key = ["item", "measure"] }
    columns = ["id", "arm", "trajectory", "premise", "measure", "rho", "sd", "peak_position", "late_minus_early", "slope", "peaks", "r"]
  }
}

# Straight lines have no peak. An arm shows a shape only as far as it beats them.
stage "table" "lines" {
  input    = table.curves
  derive   = { falling-line = -row.position, rising-line = row.position }
  columns  = ["trajectory", "measure", "position", "requested", "falling-line", "rising-line"]
  distinct = true

  then {
    unpivot = { columns = ["falling-line", "rising-line"], name = "arm" }
    by      = ["measure", "trajectory", "arm"]
    summarise = {
      rho           = spearman(rows[*].requested, rows[*].value)
      r             = pearson(rows[*].requested, rows[*].value)
      peak_position = rows[0].value < 0 ? 0 : 1
    }
  }
}

stage "concat" "scored" {
  inputs = { stories = table.stories, lines = table.lines }
}

locals {
  peaks = { low = [], rising = [1], early_peak = [0.18], late_climax = [1], repeated_peaks = [1 / 6, 1 / 2, 5 / 6] }
}

stage "table" "agreement" {
  input  = concat.scored
  derive = { on_peak = anytrue([for place in local.peaks[row.trajectory] : abs(coalesce(row.peak_position, -1) - place) <= 0.1]) }
  by     = ["measure", "trajectory", "arm"]
  summarise = {
    stories          = length(rows)
    rho              = mean(rows[*].rho)
    rho_low          = mean(rows[*].rho) - margin(rows[*].rho)
    rho_high         = mean(rows[*].rho) + margin(rows[*].rho)
    sd               = mean(rows[*].sd)
    peak_position    = median(rows[*].peak_position)
    late_minus_early = mean(rows[*].late_minus_early)
    r                = mean(rows[*].r)
    r_margin         = margin(rows[*].r)
    peaks_in_place   = length([for story in rows : story if story.on_peak])
  }

  then {
    derive = {
      rho_low  = row.rho_low < -1 ? -1 : row.rho_low
      rho_high = row.rho_high > 1 ? 1 : row.rho_high
      r_low    = row.r - row.r_margin < -1 ? -1 : row.r - row.r_margin
      r_high   = row.r + row.r_margin > 1 ? 1 : row.r + row.r_margin
    }
    drop = ["r_margin"]
  }
}

stage "plot" "curves" {
  input     = table.curves
  where     = { measure = var.shown }
  x         = "position"
  y         = "measured"
  reference = "requested"
  each      = "id"
  interval  = "none"
  facet     = "trajectory"
  facet_row = "arm"
  y_label   = "${var.shown} (z)"
  title     = "Measured against requested"
}

output "tables" {
  for_each = { curves = table.curves, fit = table.stories, agreement = table.agreement }

  value  = each.value
  path   = "${var.out}/${each.key}.csv"
  digits = 3
}

module "figures" {
  source  = "figures.hcl"
  figures = { curves = plot.curves }
  out     = var.out
}

output "curves" {
  value = table.curves
}

output "stories" {
  value = table.stories
}

output "agreement" {
  value = table.agreement
}
