# Writes each figure as SVG, PNG and PDF.

variable "figures" {
  description = "Plot stages, by the name of their files."
}

variable "out" {
  type = path
}

output "file" {
  for_each = merge([
    for name, figure in var.figures : {
      "${name}.svg" = figure.svg
      "${name}.png" = figure.png
      "${name}.pdf" = figure.pdf
    } if figure != null
  ]...)

  value = each.value
  path  = "${var.out}/${each.key}"
}
