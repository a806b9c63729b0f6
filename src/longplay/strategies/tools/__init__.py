"""Ask for the action as a native tool call."""
