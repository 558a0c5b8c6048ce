"""Posture changes from the raw exports of BORIS and IceTag."""
