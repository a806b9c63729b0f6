"""From a plan to finished run folders: the episode loop, replay and retries."""
