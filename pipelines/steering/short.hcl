# Variables for generation.hcl: stories as short as those of steering.hcl. The committed run has these.
words      = [243, 297]
max_tokens = 473
