"""The report: its text, tables, figures, claims and errata."""
