"""The page of a general task, written once for all three."""
