# Asks whether the texts that share a label share a shape, on each measure.

variable "curves" {
  description = "Curve stages, by measure."
}

variable "main" {
  description = "The measure whose groups are drawn."
  type        = string
}

variable "by" {
  type = string
}

variable "quantiles" {
  description = "For a label that is a number: how many bands to cut it into."
  type        = number
  default     = null
}

variable "min_size" {
  type    = number
  default = null
}

variable "seed" {
  type    = number
  default = 1
}

variable "out" {
  type = path
}

stage "compare" "groups" {
  inputs    = var.curves
  by        = var.by
  quantiles = var.quantiles
  min_size  = var.min_size
  seed      = var.seed
  optional  = true
}

stage "plot" "curves" {
  input   = compare.groups.curves
  type    = "curves"
  where   = { measure = var.main }
  facet   = "group"
  low     = "low"
  high    = "high"
  hlines  = [0]
  y_label = "Smoothed z-score (mean, 95% band)"
  title   = "Mean curve by ${var.by}: ${var.main}"
}

stage "plot" "variance" {
  input      = compare.groups.tests
  type       = "bar"
  where      = { status = "ok" }
  x          = "measure"
  y          = "share"
  reference  = "chance"
  horizontal = true
  names      = { share = "Share of the curves' variance", chance = "Expected by chance" }
  title      = "How much ${var.by} explains"
}

locals {
  descriptors = { peak_position = "peak position", late_minus_early = "late minus early", sd = "SD" }
}

stage "plot" "descriptors" {
  input      = compare.groups.groups
  type       = "point"
  where      = { measure = var.main }
  x          = "group"
  y          = "median"
  low        = "low"
  high       = "high"
  facet      = "descriptor"
  horizontal = true
  free_y     = true
  names      = local.descriptors
  x_label    = ""
  y_label    = "Median and quartiles"
  title      = "Shape descriptors by ${var.by}: ${var.main}"
}

stage "plot" "tests" {
  input        = compare.groups.descriptors
  type         = "heatmap"
  x            = "descriptor"
  y            = "measure"
  value        = "p_holm"
  value_range  = [0, 1]
  reverse      = true
  digits       = 3
  names        = local.descriptors
  legend_title = "p (Holm)"
  title        = "Kruskal-Wallis tests by ${var.by}"
}

output "table" {
  for_each = toset(["tests", "curves", "descriptors", "groups"])

  value = compare.groups[each.key]
  path  = "${var.out}/${each.key}.csv"
}

module "figures" {
  source  = "figures.hcl"
  figures = { curves = plot.curves, tests = plot.variance, groups = plot.descriptors, descriptors = plot.tests }
  out     = var.out
}

output "tests" {
  value = compare.groups.tests
}

output "descriptors" {
  value = compare.groups.descriptors
}

output "groups" {
  value = compare.groups.groups
}
