"""The PACS, the watched folder and the inbox in the window."""
