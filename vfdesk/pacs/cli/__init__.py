"""The commands `vfdesk pacs`, `vfdesk watch` and `vfdesk inbox`."""
