# Cuts texts into segments, counts their features, and rates them.

variable "texts" {
  type = collection
}

variable "bins" {
  type    = number
  default = 40
}

variable "rater" {
  description = "The main rater: any that the rate stage has."
  type        = string
  default     = "lexicon"
}

variable "ratings" {
  description = "For the rater table: the file of ratings."
  type        = path
  default     = null
}

variable "model" {
  description = "For the rater model."
  type        = model
  default     = null
}

stage "segment" "bins" {
  input  = var.texts
  scheme = "bins"
  bins   = var.bins
}

stage "feature" "hand" {
  input = segment.bins
}

stage "rate" "lexicon" {
  input    = segment.bins
  features = feature.hand
  rater    = "lexicon"
}

# Each rater reads its own arguments and ignores the rest.
stage "rate" "main" {
  input    = segment.bins
  rater    = var.rater
  features = feature.hand
  file     = var.ratings
  model    = var.model
}

output "segments" {
  value = segment.bins
}

output "features" {
  value = feature.hand
}

output "lexicon" {
  value = rate.lexicon
}

output "ratings" {
  value = rate.main
}
