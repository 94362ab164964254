"""The reader of each format.

A reader takes a file's `lines`, its `name` for messages and the `fields` that the user named, and gives records.
"""
