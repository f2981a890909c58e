# Follows one measure through each chapter, from chapter to chapter, and through each whole book.

variable "input" {
  description = "A table for each chapter that split made, such as a feature or rate stage's."
  type        = collection
}

variable "column" {
  description = "The column of numbers to follow."
  type        = string
}

variable "name" {
  description = "What the figures call the measure. The default is the column's name."
  type        = string
  default     = null
}

variable "sigma" {
  description = "How much the curves are smoothed, in fortieths of their length."
  type        = number
  default     = 1
}

variable "panels" {
  description = "Draw the figures that have a panel for each book. Turn this off for more than 60 books."
  type        = bool
  default     = true
}

variable "out" {
  type = path
}

locals {
  name = coalesce(var.name, var.column)
}

stage "table" "books" {
  input    = var.input
  group_by = "parent"
}

stage "curve" "of" {
  for_each = { chapters = var.input, books = table.books }

  input   = each.value
  measure = var.column
  sigma   = var.sigma
}

stage "plot" "books" {
  enabled = var.panels

  input   = curve.of["books"]
  type    = "curves"
  facet   = "id"
  columns = 2
  hlines  = [0]
  title   = "${local.name}, through each book"
}

stage "plot" "chapters" {
  enabled = var.panels

  input   = curve.of["chapters"].descriptors
  type    = "line"
  x       = "part"
  y       = "mean"
  facet   = "parent"
  columns = 2
  free_x  = true
  x_label = "Chapter"
  y_label = "The chapter's mean"
  title   = "${local.name}, from chapter to chapter"
}

stage "plot" "within_chapters" {
  input  = curve.of["chapters"]
  type   = "line"
  x      = "position"
  y      = "value"
  hlines = [0]
  names  = { position = "Position in the chapter", value = "Smoothed z-score" }
  title  = "${local.name}, through the average chapter"
}

output "curves" {
  for_each = curve.of

  value = each.value
  path  = "${var.out}/${each.key}-curves.csv"
}

output "books_file" {
  value = curve.of["books"].descriptors
  path  = "${var.out}/books.csv"
}

output "chapters_file" {
  value   = curve.of["chapters"].descriptors
  path    = "${var.out}/chapters.csv"
  columns = ["id", "parent", "part", "heading", "mean", "sd", "peak_position", "late_minus_early", "slope", "peaks"]
}

module "figures" {
  source  = "figures.hcl"
  figures = { books = plot.books, chapters = plot.chapters, within-chapters = plot.within_chapters }
  out     = var.out
}

output "books" {
  value = curve.of["books"]
}

output "chapters" {
  value = curve.of["chapters"]
}
