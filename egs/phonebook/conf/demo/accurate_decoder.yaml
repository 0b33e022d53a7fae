judges: {whisper: openai/whisper-tiny}
