"""What needs attention, and the sentences that say so."""
