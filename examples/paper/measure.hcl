# A module: each story's suspense curve, under one way of cutting it.
variable "stories" {
  type = collection
}

variable "cut" {
  description = "The scheme, and its bins or words."
}

stage "segment" "cut" {
  input  = var.stories
  scheme = var.cut.scheme
  bins   = try(var.cut.bins, null)
  words  = try(var.cut.words, null)
}

stage "feature" "hand" {
  input = segment.cut
}

stage "rate" "lexicon" {
  input    = segment.cut
  features = feature.hand
  rater    = "lexicon"
}

stage "curve" "suspense" {
  input = rate.lexicon
  bins  = 20
}

output "descriptors" {
  value = curve.suspense.descriptors
}
