# A curve and its descriptors for each measure of each text.

variable "measures" {
  description = "For each measure's name: { input = a table for each text, column = its column }."
}

variable "sigma" {
  type    = number
  default = 1
}

variable "out" {
  type = path
}

stage "curve" "measure" {
  for_each = var.measures

  input    = each.value.input
  measure  = each.value.column
  sigma    = var.sigma
  optional = true
}

stage "concat" "all" {
  inputs = curve.measure
  label  = "measure"
}

# The curves stay separate items, whose labels tell the figure's interval which are chapters of one book.
stage "select" "present" {
  input = concat.all
  where = count(rows[*].value) > 0
}

stage "plot" "curves" {
  input = select.present
  type  = "curves"
  facet = "measure"
  title = "Every text's curve, and their mean"
}

output "values" {
  for_each = var.measures

  value = curve.measure[each.key]
  path  = "${var.out}/${each.key}.csv"
}

output "descriptors" {
  for_each = var.measures

  value = curve.measure[each.key].descriptors
  path  = "${var.out}/${each.key}-descriptors.csv"
}

module "figures" {
  source  = "figures.hcl"
  figures = { curves = plot.curves }
  out     = var.out
}

output "curves" {
  value = curve.measure
}
