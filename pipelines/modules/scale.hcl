# How a rater used its scale, and how much it left unrated.

variable "ratings" {
  type = collection
}

variable "by_model" {
  description = "A language model gave the ratings: also report its confidence, failures and cue words."
  type        = bool
  default     = false
}

variable "out" {
  type = path
}

stage "table" "coverage" {
  input = var.ratings
  summarise = {
    segments = length(rows)
    rated    = length([for r in rows : r if r.suspense != null])
    mean     = mean(rows[*].suspense)
    sd       = sd(rows[*].suspense)
  }
}

stage "table" "histogram" {
  input     = var.ratings
  derive    = { rating = round(row.suspense) }
  filter    = row.rating != null
  by        = ["rating"]
  summarise = { segments = length(rows) }
  sort      = ["rating"]
}

stage "plot" "histogram" {
  input       = table.histogram
  type        = "bar"
  x           = "rating"
  y           = "segments"
  show_values = true
  x_label     = "Suspense, rounded"
  optional    = true
  title       = "How the rater used its scale"
}

stage "battery" "model" {
  enabled = var.by_model

  main       = var.ratings
  conditions = {}
}

output "table" {
  for_each = { coverage = table.coverage, histogram = table.histogram, replies = battery.model.coverage, cues = battery.model.cues }

  value = each.value
  path  = "${var.out}/${each.key}.csv"
}

module "figures" {
  source  = "figures.hcl"
  figures = { histogram = plot.histogram }
  out     = var.out
}

output "histogram" {
  value = table.histogram
}
