"""The media mix: what each channel's spend returns, as one joint posterior over their curves."""
