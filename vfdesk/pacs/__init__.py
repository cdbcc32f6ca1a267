"""The PACS, the watched folder and the inbox."""
