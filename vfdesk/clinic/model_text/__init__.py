"""A model's card and figures in words, for the window and the command line alike."""
