"""The acuity view of the Macula tab."""
