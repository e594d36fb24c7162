"""Reads the YAML files that users write."""
