# After a voiced sound, h is voiced too.
allophones: ["hh -> hv / VOWEL|NASAL|l|r|dx|v|dcl _"]
