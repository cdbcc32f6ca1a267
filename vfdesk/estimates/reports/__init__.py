"""The report's pages on estimates, and the panels that they share with the window."""
