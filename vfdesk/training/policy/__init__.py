"""Training and scoring of the models of OCT: `rnfl`, `policy` and `ring-policy`."""
