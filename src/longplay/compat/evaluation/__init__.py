"""BALROG's `eval.py`."""
