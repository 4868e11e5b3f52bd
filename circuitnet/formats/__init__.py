"""Reading and writing netlists. Start at `files`, which loads and saves, or `lookup`.

The rest are the formats, except `translation`, which their readers and writers share.
"""
