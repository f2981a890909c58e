# How does suspense rise and fall in twelve short, model-written stories?
# Edit a story or a setting, then see what follows: flow plan, flow run, flow why.

variable "bins" {
  description = "How many equal parts each story is cut into."
  default     = 20
}

# To read every text in a folder instead: files = "texts/*.txt"
corpus "stories" {
  manifest = "../corpus/starter/manifest.yaml"
}

stage "segment" "bins" {
  input  = corpus.stories
  scheme = "bins"
  bins   = var.bins
}

stage "feature" "counts" {
  input = segment.bins
}

# Suspense from counts of words for threat, action, uncertainty and arousal.
stage "rate" "lexicon" {
  input    = segment.bins
  features = feature.counts
  rater    = "lexicon"
}

stage "curve" "suspense" {
  input   = rate.lexicon
  measure = "suspense"
  bins    = var.bins
  sigma   = 1
}

stage "cluster" "shapes" {
  input = curve.suspense
  k     = [2, 3, 4]
  seed  = 1
}

output "tables" {
  for_each = {
    ratings = rate.lexicon
    members = cluster.shapes.members
    verdict = cluster.shapes.verdict
  }

  value = each.value
  path  = "out/starter/${each.key}.csv"
}

check "all_rated" {
  condition = alltrue([for r in rows(rate.lexicon) : r.suspense != null])
  message   = "Every part of every story has a rating."
}
