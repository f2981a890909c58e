# How far measures of the same segments agree: within texts, pooled, and between texts' means.

variable "measures" {
  description = "For each measure's name: { input = a table for each text, column = its column }."
}

variable "main" {
  description = "The measure that the others are compared with in each group."
  type        = string
}

variable "by" {
  type    = string
  default = null
}

variable "seed" {
  type    = number
  default = 1
}

variable "out" {
  type = path
}

locals {
  raters  = { for name, measure in var.measures : name => measure.input }
  columns = { for name, measure in var.measures : name => measure.column }

  # Every text's mean position is about a half, so a correlation with it would be noise.
  with_means = [for name, column in local.columns : name if column != "position"]
}

stage "agree" "measures" {
  raters    = local.raters
  columns   = local.columns
  resamples = 1000
  seed      = var.seed
  optional  = true
}

stage "agree" "groups" {
  enabled  = var.by != null
  group_by = var.by

  raters    = local.raters
  columns   = local.columns
  reference = var.main
  resamples = 1000
  seed      = var.seed
  optional  = true
}

# The tables list absent measures, and the figures leave them out.
stage "table" "present" {
  for_each = { for name, result in { measures = agree.measures, groups = agree.groups } : name => result if result != null }

  input  = each.value.pairs
  filter = row.n > 0
}

stage "plot" "measures" {
  for_each = { within = "within a text (mean)", pooled = "of z-scores, pooled", means = "of the texts' means" }

  input        = table.present["measures"]
  where        = each.key == "means" ? { a = local.with_means, b = local.with_means } : null
  type         = "heatmap"
  x            = "a"
  y            = "b"
  value        = "rho_${each.key}"
  value_range  = [-1, 1]
  digits       = 2
  x_label      = ""
  y_label      = ""
  legend_title = "Spearman's ρ"
  optional     = true
  title        = "Agreement ${each.value}"
}

stage "plot" "groups" {
  enabled = var.by != null

  input      = table.present["groups"]
  type       = "point"
  x          = "id"
  y          = "rho_within"
  low        = "rho_within_low"
  high       = "rho_within_high"
  facet      = "a"
  horizontal = true
  x_label    = ""
  y_label    = "Spearman's ρ within a text (mean, 95% interval)"
  optional   = true
  title      = "Agreement with ${var.main}"
}

output "table" {
  for_each = { measures = agree.measures.pairs, texts = agree.measures.items, groups = agree.groups.pairs }

  value = each.value
  path  = "${var.out}/${each.key}.csv"
}

module "figures" {
  source  = "figures.hcl"
  figures = merge(plot.measures, { groups = plot.groups })
  out     = var.out
}

output "measures" {
  value = agree.measures.pairs
}

output "groups" {
  value = agree.groups.pairs
}
