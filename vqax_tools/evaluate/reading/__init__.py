"""The steps of `read_predictions`: load the sheet, match its ids, choose its columns, and parse their text."""
