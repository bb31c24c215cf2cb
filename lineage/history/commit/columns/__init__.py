"""Reading a commit's files, with one role for each column. Start at `file_reading`."""
