"""Opening another library, its users, and keeping up with other workstations."""
