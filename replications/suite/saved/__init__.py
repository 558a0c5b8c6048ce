"""Saved models: what one holds, its folder and card, and how it is applied to new data."""
