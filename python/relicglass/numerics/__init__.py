"""Arrays in, results out. Nothing here knows any chemistry."""
