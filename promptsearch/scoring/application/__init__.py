"""The user's own application in place of a task model. It always runs in a process of its own."""
