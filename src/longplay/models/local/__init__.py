"""The embedded model: a small Llama on NumPy that picks the likeliest legal action."""
