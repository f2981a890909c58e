# Do people abuse one chatbot more than another? docs/conclusion.md walks through this file.
# The data is ConvAbuse, by Cercas Curry, Abercrombie and Rieser (2021), under CC BY 4.0.

variable "gold" { default = 200 }
locals { ratings = [for c in setproduct(range(1, 9), [1, -1, -2, -3]) : "Annotator${c[0]}_is_abuse.${c[1]}"] }

model "coder" {
  provider = "llama"
  name     = "HuggingFaceTB/SmolLM3-3B"
}

corpus "messages" {
  table   = "https://raw.githubusercontent.com/amandacurry/convabuse/c0a9469f48956e868276c605d499010ea3c7c0d0/2_splits/ConvAbuseEMNLPvalid.csv"
  sha256  = "a28bc3083fe3ea305b8c417539a20fda7e68057dc06365507b85c46b60e65443"
  id      = "example_id"
  text    = "user"
  columns = concat(["bot", "conv_id"], local.ratings)
  strings = concat(["conv_id"], local.ratings)
}

stage "label" "people" { # true if more than half of the message's coders gave it -1, -2 or -3
  input = corpus.messages
  set = { abusive = (2 * length([for name, cell in labels : 1 if strcontains(name, "abuse.-") && startswith(cell, "1")])
  > length([for name, cell in labels : 1 if endswith(name, "abuse.1")])) }
}

stage "select" "dev" {
  input = corpus.messages
  count = 100
}

stage "select" "test" {
  input = label.people
  in    = select.dev.rest
  count = var.gold
  seed  = 1
}

stage "prompt" "dev" {
  for_each = {
    plain  = { question = "Is this message abusive?" }
    kinds  = { question = "Is this message insulting, hostile or sexual?" }
    reader = { question = "Would a person who received this message at work feel abused?" }
  }
  input         = select.dev
  model         = model.coder
  prompt        = "${file("codebook.md")}\n${each.value.question}\n\nMessage: ${text}"
  fields        = { abusive = "boolean" }
  probabilities = true
  describe      = false
}

stage "agree" "dev" {
  for_each = prompt.dev
  a        = each.value
  b        = label.people
  column   = "abusive"
  level    = "nominal"
  join     = "inner"
}

stage "best" "wording" {
  input  = select.dev.rest
  scores = agree.dev
  score  = "kappa"
}

stage "prompt" "rest" {
  input         = best.wording
  model         = model.coder
  prompt        = "${file("codebook.md")}\n${labels.question}\n\nMessage: ${text}"
  fields        = { abusive = "boolean" }
  probabilities = true
  describe      = false
}

stage "agree" "test" {
  a      = prompt.rest
  b      = select.test
  column = "abusive"
  level  = "nominal"
  join   = "inner"
}

stage "estimate" "abuse" {
  input      = prompt.rest
  gold       = select.test
  outcome    = "abusive"
  predictors = ["bot"]
  family     = "logistic"
  cluster    = "conv_id"
}

output "table" {
  value   = estimate.abuse.paper
  path    = "out/abuse.tex"
  caption = "Log odds of an abusive message, with standard errors clustered by conversation. * p < 0.05, ** p < 0.01, *** p < 0.001."
}
