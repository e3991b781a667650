"""Emotion-cause pair extraction in conversations and documents."""
