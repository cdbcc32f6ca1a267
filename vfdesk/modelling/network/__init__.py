"""The torch parts that networks share."""
