"""Training of the series network on the prior. Inference never imports this."""
