"""What the simulators of patients share."""
