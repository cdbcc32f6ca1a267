"""The window's side of checking, backing up, restoring, moving and erasing."""
