"""What Python and Node.js run before a user's code. The folder goes on `PYTHONPATH`."""
