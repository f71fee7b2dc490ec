"""The Survival Roll, and the rolls that change no treasury."""
