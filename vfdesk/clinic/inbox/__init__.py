"""What arrives by itself, from a watched folder or a listed sender, and what of it awaits the user."""
