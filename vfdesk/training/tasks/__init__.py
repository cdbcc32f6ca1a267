"""What each kind of model declares to the one trainer."""
