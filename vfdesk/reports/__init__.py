"""PDF, spreadsheet and DICOM output."""
