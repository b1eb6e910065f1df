"""The front end: audio file -> 10 s windows -> spectrogram -> syllables -> features."""
