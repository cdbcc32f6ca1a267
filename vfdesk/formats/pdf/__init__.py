"""PDF printouts: their pages, their words, and the values that those propose."""
