# Only rules that keep every phone of the dictionary, so that `afr align` can give each one its time.
rules: [flap, glottal stop, no release, no closure]
max_changes: 3
