"""One folder for each family of models, with everything that is particular to it."""
