"""What a command leaves on disk: folders, tables, figures and HTML pages."""
