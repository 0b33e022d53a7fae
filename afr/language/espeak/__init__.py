"""Languages other than English, through the espeak-ng program."""
