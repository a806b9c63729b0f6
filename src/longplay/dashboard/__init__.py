"""The dashboard: its page, the data that the page reads, and a server that makes it on demand."""
