pieces: 80
