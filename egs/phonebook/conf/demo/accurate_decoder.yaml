rescorers: {whisper: openai/whisper-tiny}
