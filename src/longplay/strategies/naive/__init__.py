"""Ask for one action and nothing else."""
