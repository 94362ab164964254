"""The reader of each format. Each takes a file's lines, its name for messages, and the user's field options."""
