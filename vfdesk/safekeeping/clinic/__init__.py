"""The work behind the safekeeping commands and dialogs."""
