"""The parts of `clinical_note`: its vocabulary, the scope of each phrase, and measured values."""
