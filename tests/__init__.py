"""A regular package, because a dependency installs one named `tests` that would hide this."""
