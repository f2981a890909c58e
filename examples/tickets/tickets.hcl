# Sorts customers' messages with a language model, and scores it. docs/labelling.md walks through this file.

variable "base_url" {
  default = "http://127.0.0.1:8080/v1"
}

variable "model" {
  description = "The name under which the server knows the model. It tells one model's replies from another's."
}

corpus "tickets" {
  table = "tickets.csv"
  id    = "ticket"
  text  = "message"
}

corpus "gold" {
  table    = "gold.csv"
  group_by = "ticket"
}

model "sorter" {
  provider = "openai"
  name     = var.model
  base_url = var.base_url
}

stage "prompt" "team" {
  input      = corpus.tickets
  model      = model.sorter
  template   = "team.txt"
  vars       = { codebook = file("codebook.md") }
  fields     = { team = ["billing", "delivery", "product", "other"] }
  max_tokens = 50
}

stage "agree" "gold" {
  a      = prompt.team
  b      = corpus.gold
  column = "team"
  level  = "nominal"
  join   = "inner"
}

output "teams" {
  value = prompt.team
  path  = "out/teams.csv"
}

output "agreement" {
  value = agree.gold.summary
  path  = "out/agreement.csv"
}
