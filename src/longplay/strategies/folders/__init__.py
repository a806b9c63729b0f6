"""Strategies that are folders of templates and tools, in either of BalatroLLM's dialects."""
