"""The Fields tab."""
