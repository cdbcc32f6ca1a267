"""The Macula tab."""
