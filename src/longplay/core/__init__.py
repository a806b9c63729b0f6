"""The records that pass between the parts, the three interfaces, and the registry."""
