"""Fits the trained policies and the waypoint predictor."""
