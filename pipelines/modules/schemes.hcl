# Whether a curve depends on how the text was cut: each two schemes, on a grid of 20 bins.

variable "texts" {
  type = collection
}

variable "scorer" {
  description = "A GPT-2 model, to compare surprisal too."
  type        = model
  default     = null
}

variable "seed" {
  type    = number
  default = 1
}

variable "out" {
  type = path
}

locals {
  schemes = {
    bins20    = { scheme = "bins", bins = 20 }
    bins40    = { scheme = "bins", bins = 40 }
    paragraph = { scheme = "paragraph" }
    sentence  = { scheme = "sentence" }
    window200 = { scheme = "window", words = 200 }
    window400 = { scheme = "window", words = 400 }
  }

  measures = merge({
    composite = { inputs = rate.scheme, column = "composite" }
    threat    = { inputs = rate.scheme, column = "threat" }
  }, local.neural)

  neural = var.scorer == null ? {} : { surprisal = { inputs = surprisal.scheme, column = "mod_surprisal_mean" } }
}

stage "segment" "scheme" {
  for_each = local.schemes

  input  = var.texts
  scheme = each.value.scheme
  bins   = lookup(each.value, "bins", null)
  words  = lookup(each.value, "words", null)
}

stage "feature" "scheme" {
  for_each = local.schemes

  input = segment.scheme[each.key]
}

stage "rate" "scheme" {
  for_each = local.schemes

  input    = segment.scheme[each.key]
  features = feature.scheme[each.key]
  rater    = "lexicon"
}

# All schemes share one scoring of each story.
stage "surprisal" "scheme" {
  for_each = local.schemes
  enabled  = var.scorer != null

  input = segment.scheme[each.key]
  model = var.scorer
}

stage "agree" "schemes" {
  for_each = local.measures

  raters    = each.value.inputs
  column    = each.value.column
  bins      = 20
  resamples = 500
  seed      = var.seed
}

stage "plot" "schemes" {
  inputs       = { for name, result in agree.schemes : name => result.pairs }
  type         = "heatmap"
  x            = "a"
  y            = "b"
  value        = "rho_within"
  facet        = "series"
  value_range  = [0, 1]
  digits       = 2
  x_label      = ""
  y_label      = ""
  legend_title = "Mean ρ within a text"
  title        = "Agreement between ways of cutting the text"
}

output "table" {
  for_each = local.measures

  value = agree.schemes[each.key].pairs
  path  = "${var.out}/${each.key}.csv"
}

module "figures" {
  source  = "figures.hcl"
  figures = { schemes = plot.schemes }
  out     = var.out
}

output "pairs" {
  value = { for name, result in agree.schemes : name => result.pairs }
}
