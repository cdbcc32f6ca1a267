"""The report on its way to a PACS."""
