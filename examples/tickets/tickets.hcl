# Sorts customers' messages with a language model, and scores it. docs/labelling.md walks through this file.

variable "model" {
  description = "A model on Hugging Face, which flow downloads and runs on this computer."
  default     = "HuggingFaceTB/SmolLM2-360M-Instruct"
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
  provider = "llama"
  name     = var.model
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
