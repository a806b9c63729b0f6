"""The names that an agent written for BALROG imports, wherever BALROG had them."""

from longplay.compat.balrog.agent import BaseAgent
from longplay.compat.balrog.client import LLMClientWrapper, LLMResponse
from longplay.compat.balrog.prompt_builder import HistoryPromptBuilder, Message

__all__ = ["BaseAgent", "HistoryPromptBuilder", "LLMClientWrapper", "LLMResponse", "Message"]
