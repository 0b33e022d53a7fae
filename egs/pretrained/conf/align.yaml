# Only rules that keep every phone of the dictionary, so that `afr align` can give each one its time.
rules: [flap, glottal stop, no release, no closure]
max_changes: 3
# After a voiced sound, h is voiced too.
allophones: ["hh -> hv / VOWEL|NASAL|l|r|dx|v|dcl _"]
