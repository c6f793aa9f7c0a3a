"""The prior of marketing worlds: demand, budgets that follow it, responses, and lift tests."""
