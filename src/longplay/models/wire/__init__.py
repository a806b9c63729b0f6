"""One module per wire format. Each turns a Request into JSON, and JSON into a Reply.

A `read` takes untrusted JSON of any shape, and gives None if the model said nothing in it.
"""
