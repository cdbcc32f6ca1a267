"""Both eyes at a glance: the figures, their words, their charts and the letters made from them."""
