corpus "texts" {
  table = "texts.csv"
  id    = "id"
  text  = "text"
}

# A worker that does nothing but answer.
stage "exec" "score" {
  input  = corpus.texts
  worker = true
  command = ["sh", "-c", <<-SH
    while IFS=:, read -r _ request rest; do
      echo "{\"request\": $request, \"result\": {\"length\": $${#rest}}}"
    done
  SH
  ]
}
