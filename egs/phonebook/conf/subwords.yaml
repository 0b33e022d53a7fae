pieces: 400
language_weight: 2.0
piece_bonus: 1.0
beam: 25
