"""Importing, in three steps: `scanning` reads files, `review` judges what was found, `filing` stores it."""
