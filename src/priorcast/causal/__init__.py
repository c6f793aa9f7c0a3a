"""Interventions: what setting a treatment, a price or a launch does."""
