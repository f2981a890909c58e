# What a corpus holds: texts, words, authors and years, in all and by a label.

variable "texts" {
  type = collection
}

variable "by" {
  type    = string
  default = null
}

variable "out" {
  type = path
}

stage "summary" "corpus" {
  input    = var.texts
  by       = var.by
  distinct = ["author"]
  ranges   = ["year"]
}

stage "plot" "lengths" {
  input      = summary.corpus.items
  type       = var.by == null ? "histogram" : "point"
  x          = var.by == null ? "words" : var.by
  y          = var.by == null ? null : "words"
  horizontal = var.by != null
  y_log      = var.by != null
  title      = "Length of each text"
}

output "table" {
  for_each = { groups = summary.corpus.groups, total = summary.corpus.total }

  value = each.value
  path  = "${var.out}/${each.key}.csv"
}

module "figures" {
  source  = "figures.hcl"
  figures = { lengths = plot.lengths }
  out     = var.out
}

output "total" {
  value = summary.corpus.total
}
