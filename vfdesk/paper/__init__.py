"""What reports share: pages, flowing text, pictures, spreadsheets and safe saving."""
