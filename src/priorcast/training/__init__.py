"""Training of the networks on the prior. Inference never imports this."""
