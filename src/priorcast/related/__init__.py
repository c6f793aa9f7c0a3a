"""Related series: each learns from its groups, and all their paths add up."""
