"""The dialogs of a patient's report: choosing, signing, printing and de-identifying."""
