"""The Fields, Analysis, Compare and Explain tabs."""
