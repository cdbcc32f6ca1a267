"""The Grading workspace, and the window that grades a package."""
