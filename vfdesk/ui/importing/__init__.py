"""Getting examinations in: from files, and from the keyboard."""
