"""A run as a spreadsheet, a network file or a figure."""
