"""What a standard table holds, and how the text of a cell becomes its value."""
