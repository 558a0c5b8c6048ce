"""Everything after the split, written once: scores, paired tests, `predict` and their pages."""
