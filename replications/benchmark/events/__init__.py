"""The kind of result that warns of an event."""
