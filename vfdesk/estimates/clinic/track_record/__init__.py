"""How the estimates have done against this clinic's own fields."""
